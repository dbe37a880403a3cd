package workflow

import (
	"encoding/json"
	"fmt"
	"maps"

	"belay/internal/plainjson"
	"belay/internal/printable"
)

// ArgValue reads an argument that a person typed: JSON if it is that, and otherwise text.
func ArgValue(typed string) json.RawMessage {
	if json.Valid([]byte(typed)) {
		return json.RawMessage(typed)
	}
	return plainjson.Raw(typed)
}

// Bind returns a run's arguments: those given, over the defaults. text goes to
// the first argument in the file that was not given.
func (w *Workflow) Bind(given map[string]json.RawMessage, text string) (map[string]json.RawMessage, error) {
	args := map[string]json.RawMessage{}
	for name, value := range given {
		if _, declared := w.Args[name]; !declared || !json.Valid(value) {
			return nil, fmt.Errorf("workflow %s has no argument %q; it has: %s", w.Name, name, names(w.Args))
		}
		args[name] = plainjson.Raw(value)
	}
	for _, name := range w.file.Keys("args") {
		switch {
		case args[name] != nil:
		case text != "":
			args[name], text = plainjson.Raw(text), ""
		case w.Args[name].Default != nil:
			args[name] = plainjson.Raw(w.Args[name].Default)
		default:
			return nil, fmt.Errorf("workflow %s needs the argument %q; give it as text after the name, or with --arg %[2]s=VALUE", w.Name, name)
		}
	}
	if text != "" {
		return nil, fmt.Errorf("workflow %s has no argument left for the text %q", w.Name, printable.Excerpt(text, 40))
	}
	return args, nil
}

// Rebind is [Workflow.Bind] for a run that goes on. Unless there is new text,
// its earlier arguments stand where none is given.
func (w *Workflow) Rebind(earlier, given map[string]json.RawMessage, text string) (map[string]json.RawMessage, error) {
	args := map[string]json.RawMessage{}
	for name := range w.Args {
		if text == "" && earlier[name] != nil {
			args[name] = earlier[name]
		}
	}
	maps.Copy(args, given)
	return w.Bind(args, text)
}
