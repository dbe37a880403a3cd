package workflow

import (
	"regexp"
	"strings"
	"sync"

	"belay/internal/plainjson"
)

// A selector is a root, such as args or a phase's id, and a path from it. Each
// element of the path is a field's name or [].
type selector struct {
	root string
	path []string
}

const flatten = "[]"

func (s selector) String() string {
	return "{" + strings.ReplaceAll(strings.Join(append([]string{s.root}, s.path...), "."), "."+flatten, flatten) + "}"
}

// A template is text with selectors between its parts.
type template struct {
	texts     []string // one more than selectors
	selectors []selector
}

const selectorPattern = `[A-Za-z_][\w-]*(?:\.[\w-]+|\[\])*`

var placeholder = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\{\{` + selectorPattern + `\}\}|\{` + selectorPattern + `\}`)
})

// parseTemplate never fails. Braces around anything that is not shaped like a
// selector, such as JSON, are text, and {{name}} stands for {name}.
func parseTemplate(text string) template {
	t, from := template{texts: []string{""}}, 0
	for _, at := range placeholder().FindAllStringIndex(text, -1) {
		last, inside := &t.texts[len(t.texts)-1], text[at[0]+1:at[1]-1]
		*last += text[from:at[0]]
		from = at[1]
		if inside[0] == '{' {
			*last += inside
			continue
		}
		parts := strings.Split(strings.ReplaceAll(inside, flatten, "."+flatten), ".")
		t.selectors, t.texts = append(t.selectors, selector{parts[0], parts[1:]}), append(t.texts, "")
	}
	t.texts[len(t.texts)-1] += text[from:]
	return t
}

// sole returns the selector of a template that is nothing else.
func (t template) sole() (selector, bool) {
	if len(t.selectors) == 1 && strings.TrimSpace(t.texts[0]+t.texts[1]) == "" {
		return t.selectors[0], true
	}
	return selector{}, false
}

// render fills the template in one pass, so inserted text is never expanded again.
func (t template) render(s scope, show func(selection) string) string {
	var out strings.Builder
	for i, sel := range t.selectors {
		out.WriteString(t.texts[i])
		out.WriteString(show(s.lookUp(sel)))
	}
	out.WriteString(t.texts[len(t.selectors)])
	return out.String()
}

// value keeps the type of a sole selector, and is text otherwise.
func (t template) value(s scope) selection {
	if sel, ok := t.sole(); ok {
		return s.lookUp(sel)
	}
	return one(value{JSON: plainjson.Raw(t.render(s, selection.text))})
}
