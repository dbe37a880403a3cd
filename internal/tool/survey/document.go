package survey

import (
	"context"
	"crypto/rand"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"belay/internal/plainjson"
	"belay/internal/session"
	"belay/internal/tool"
)

// format is the version of saved bundles and reports.
const format = 1

// output is the arguments that say what becomes of a document.
type output struct {
	Format string `json:"format,omitempty" jsonschema:"markdown (default) or json"`
	Save   bool   `json:"save,omitempty" jsonschema:"write it under .belay/ and return the path"`
}

// A document is encoded as JSON, or prints itself as Markdown.
type document interface{ markdown() string }

// deliver returns the action that makes a document, and shows or saves it.
func (t tools) deliver(o output, dir string, reads []string, build func(context.Context) (document, error)) (action tool.Action, err error) {
	extension, known := map[string]string{"": ".md", "markdown": ".md", "md": ".md", "json": ".json"}[strings.ToLower(o.Format)]
	if !known {
		return action, fmt.Errorf("there is no format %q; give markdown or json", o.Format)
	}
	action.Effects = tool.Effects{Reads: reads, Alone: true}
	if o.Save {
		name := time.Now().UTC().Format("20060102-150405-") + strings.ToLower(rand.Text()[:6]) + extension
		if action.Summary, err = t.ws.ResolveFile(path.Join(dir, name)); err != nil {
			return action, err
		}
		action.Effects.Writes = []string{action.Summary}
	}
	action.Run = func(ctx context.Context, _ tool.Call) (tool.Result, error) {
		doc, err := build(ctx)
		if err != nil {
			return tool.Result{}, err
		}
		text := t.Checks.Masker.Mask(encode(doc, extension))
		if !o.Save {
			return tool.Result{Text: text}, nil
		}
		if err := t.ws.Write(action.Summary, []byte(text), 0); err != nil {
			return tool.Result{}, err
		}
		return tool.Textf("Saved %s (%d bytes).", action.Summary, len(text)), nil
	}
	return action, nil
}

func encode(doc document, extension string) string {
	if extension == ".md" {
		return fmt.Sprintf("<!-- belay format %d -->\n%s", format, doc.markdown())
	}
	return string(plainjson.Text(doc, "  "))
}

// markdown gathers the sections that have content.
type markdown struct{ strings.Builder }

func (m *markdown) section(title string, lines ...string) {
	if body := paragraph(lines...); body != "" {
		fmt.Fprintf(m, "## %s\n%s\n\n", title, body)
	}
}

// fenced is a section whose markup stays text.
func (m *markdown) fenced(title string, lines ...string) {
	if body := paragraph(lines...); body != "" {
		m.section(title, session.Fence(body))
	}
}

func paragraph(lines ...string) string {
	return strings.TrimRight(strings.Join(slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return line == "" }), "\n"), "\n")
}
