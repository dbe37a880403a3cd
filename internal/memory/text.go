package memory

import (
	"embed"
	"strings"
)

//go:embed text
var texts embed.FS

// prompt returns an embedded text.
func prompt(name string) string {
	data, _ := texts.ReadFile("text/" + name + ".md")
	return strings.TrimSpace(string(data))
}
