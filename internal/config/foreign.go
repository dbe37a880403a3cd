package config

import "encoding/json"

// ReadForeign reads a JSON file that other programs own, such as .mcp.json.
// Keys that T lacks are passed over, and a missing or blank file gives the zero T.
func ReadForeign[T any](path string) (value T, err error) {
	text, err := readText(path)
	if text == "" {
		return value, err
	}
	source := Source{File: path}
	tree, err := parseSyntax(source, text)
	if err != nil {
		return value, err
	}
	if err := json.Unmarshal(standard(tree), &value); err != nil {
		return value, &Error{Source: source, Problem: err.Error()}
	}
	return value, nil
}
