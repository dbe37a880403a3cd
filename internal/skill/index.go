package skill

import (
	_ "embed"
	"fmt"
	"slices"
	"strings"

	"belay/internal/printable"
)

// indexBudget is the most bytes that the list of skills adds to a request.
const indexBudget = 4000

//go:embed index.txt
var indexHeading string

// Index tells a model which skills there are. To stay within its budget it
// shortens the longest descriptions, then drops them all, then the last names.
func (c *Catalog) Index() string {
	listed := slices.DeleteFunc(slices.Clone(c.Skills), func(s Skill) bool { return s.Unlisted })
	for width := 1024; width >= 32; width -= width / 4 {
		if text := index(listed, width); len(text) <= indexBudget {
			return text
		}
	}
	for n := len(listed); ; n-- {
		text := index(listed[:n], 0) + fmt.Sprintf("\nlist_skills describes all %d.", len(c.Skills))
		if len(text) <= indexBudget {
			return text
		}
	}
}

func index(skills []Skill, width int) string {
	var text strings.Builder
	text.WriteString(strings.TrimSpace(indexHeading))
	for _, s := range skills {
		text.WriteString("\n" + s.Name)
		if width == 0 {
			continue
		}
		summary := s.Summary()
		if len(summary) > width {
			summary = printable.Head(summary, width) + "…"
		}
		text.WriteString(": " + summary)
	}
	return text.String()
}
