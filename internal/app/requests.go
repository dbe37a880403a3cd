package app

import (
	"embed"
	"strings"
)

//go:embed requests
var requests embed.FS

// Request returns one of the messages in requests/, with the user's own words after it.
func Request(name, words string) string {
	text, err := requests.ReadFile("requests/" + name + ".md")
	if err != nil {
		panic(err)
	}
	return strings.TrimSpace(string(text) + "\n" + words)
}
