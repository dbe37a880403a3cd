package runboard

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"belay/internal/dispatch"
	"belay/internal/event"
	"belay/internal/tui/styled"
	"belay/internal/workflow"
)

// A Draft shows the arguments of run_workflow while they arrive. They are unchecked input, and nothing runs yet.
type Draft struct {
	// Keep is given each whole call, for a person to look at later.
	Keep func(text string)

	index int
	tool  string
	text  []byte
	// outline is that of the first read bytes of text.
	outline outline
	read    int
}

// Event takes the conversation's next event.
func (d *Draft) Event(e event.Event) {
	switch b := e.Body.(type) {
	case event.CallDelta:
		if b.Index != d.index {
			*d = Draft{Keep: d.Keep, index: b.Index}
		}
		if d.tool = cmp.Or(b.Name, d.tool); mayRun(d.tool) {
			d.text = append(d.text, b.Text...)
		}
	case event.Reply:
		for _, call := range b.Calls {
			if mayRun(call.Name) && outlineOf(call.Name, call.Arguments).runs {
				d.Keep(workflow.Readable([]byte(call.Arguments)))
			}
		}
		*d = Draft{Keep: d.Keep}
	case event.Retracted, event.TurnEnded:
		*d = Draft{Keep: d.Keep}
	}
}

func mayRun(tool string) bool { return tool == workflow.ToolName || tool == dispatch.UseTool }

// Key takes none.
func (d *Draft) Key(string) bool { return false }

// View returns the counts, the latest three phases, and the end of the latest prompt.
func (d *Draft) View(width int) []styled.Line {
	const phases, promptRows = 3, 2
	if d.read != len(d.text) {
		d.outline, d.read = outlineOf(d.tool, string(d.text)), len(d.text)
	}
	o := d.outline
	if !o.runs {
		return nil
	}
	count := fmt.Sprint("phases received: ", len(o.phases))
	if o.saved {
		count = fmt.Sprint("inputs received: ", o.inputs)
	}
	lines := []styled.Line{styled.New(styled.Strong, "workflow "+o.name).Add(styled.Faint, facts("", "draft", count))}
	for _, p := range o.phases[max(len(o.phases)-phases, 0):] {
		lines = append(lines, styled.New(styled.Faint, "  ○ ").Add(styled.Plain, p.id).Add(styled.Faint, facts("", p.kind, p.summary)))
	}
	if o.prompt != "" {
		rows := styled.New(styled.Faint|styled.Italic, o.prompt).Hang(styled.Line(nil).Pad(4), width)
		lines = append(lines, rows[max(len(rows)-promptRows, 0):]...)
	}
	return lines
}

// An outline is what has arrived of a call.
type outline struct {
	runs, saved  bool
	name, prompt string
	inputs       int
	phases       []phaseOutline
}

type phaseOutline struct{ id, kind, summary string }

// outlineOf reads JSON that may break off anywhere.
func outlineOf(tool, text string) outline {
	r := reader{text: text, decoder: json.NewDecoder(strings.NewReader(text))}
	if r.runs = tool == workflow.ToolName; !r.runs {
		r.prefix = ".arguments"
	}
	r.value("")
	return r.outline
}

type reader struct {
	outline
	text    string
	decoder *json.Decoder
	// prefix is the path at which the arguments lie.
	prefix string
}

// value reads the value at a path, in which a list's elements have no name, and reports whether it was whole.
func (r *reader) value(path string) bool {
	const longestPath = 400 // bounds the depth
	start := r.decoder.InputOffset()
	token, err := r.decoder.Token()
	if err != nil || len(path) > longestPath {
		r.note(path, brokenText(r.text[start:]))
		return false
	}
	switch token := token.(type) {
	case string:
		r.note(path, token)
	case json.Delim:
		if strings.HasSuffix(path, ".phases.") {
			r.phases = append(r.phases, phaseOutline{})
		}
		return r.members(path, token == '{')
	}
	return true
}

func (r *reader) members(path string, named bool) bool {
	for r.decoder.More() {
		var name string
		if named {
			token, err := r.decoder.Token()
			name, _ = token.(string)
			if err != nil {
				return false
			}
		}
		if path == r.prefix+".args" {
			r.inputs++
		}
		if !r.value(path + "." + name) {
			return false
		}
	}
	_, err := r.decoder.Token()
	return err == nil
}

func (r *reader) note(path, text string) {
	latest := &phaseOutline{}
	if len(r.phases) > 0 {
		latest = &r.phases[len(r.phases)-1]
	}
	switch {
	case path == r.prefix+".name":
		r.name, r.saved = text, true
	case path == r.prefix+".spec.name":
		r.name = text
	case path == ".name":
		r.runs = text == workflow.ToolName
	case strings.HasSuffix(path, ".phases..id"):
		latest.id = text
	case strings.HasSuffix(path, ".phases..kind"):
		latest.kind = text
	case strings.HasSuffix(path, ".step.summary"):
		latest.summary = text
	case strings.HasSuffix(path, ".step.prompt"):
		r.prompt = text
	}
}

// brokenText returns what has arrived of a string, without an escape that is cut in two.
func brokenText(rest string) (text string) {
	const longestEscape = len(`\u0000`)
	rest = strings.TrimLeft(rest, ":, \t\r\n")
	for cut := range min(longestEscape, len(rest)) {
		if json.Unmarshal([]byte(rest[:len(rest)-cut]+`"`), &text) == nil {
			break
		}
	}
	return text
}
