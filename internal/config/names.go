package config

import (
	"encoding/json"
	"errors"
	"strings"
	"unicode"
)

// Names is a list that may also be written as one comma-separated string.
type Names []string

// UnmarshalJSON reads either form.
func (n *Names) UnmarshalJSON(data []byte) error {
	var text string
	if json.Unmarshal(data, &text) == nil {
		*n = strings.FieldsFunc(text, func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
		return nil
	}
	if json.Unmarshal(data, (*[]string)(n)) != nil {
		return errors.New("must be a list of names, or names separated by commas")
	}
	return nil
}
