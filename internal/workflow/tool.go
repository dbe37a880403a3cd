package workflow

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"belay/internal/event"
	"belay/internal/plainjson"
	"belay/internal/printable"
	"belay/internal/tool"
)

// ToolName is the name of the tool that [Tool] returns.
const ToolName = "run_workflow"

//go:embed guideline.md
var guideline string

type toolArgs struct {
	Name string                     `json:"name,omitempty" jsonschema:"a saved workflow"`
	Spec json.RawMessage            `json:"spec,omitempty" jsonschema:"in place of name, a workflow for this once: {name, args?, schemas?, phases: [{id, kind, when?, over?, step: {prompt, schema?, tools?, model?}}], return?}. The skill workflow-authoring has the format"`
	Args map[string]json.RawMessage `json:"args,omitempty" jsonschema:"the workflow's arguments, by name"`
}

// A Launch makes one attempt for a call.
type Launch func(ctx context.Context, callID string, w *Workflow, args map[string]json.RawMessage) (Aggregate, error)

// Tool returns the tool with which a model runs a workflow. The call itself needs
// no access, since the gate judges all that its steps do.
func Tool(saved func() Catalog, launch Launch) tool.Tool {
	const description = "Run a workflow of many agents, saved or inline, and get its result."
	return tool.New(ToolName, description, 0, func(_ context.Context, args toolArgs) (_ tool.Action, err error) {
		var w *Workflow
		switch {
		case (args.Name == "") == (args.Spec == nil):
			err = errors.New("give either name or spec")
		case args.Spec != nil:
			w, err = Parse("spec", string(args.Spec))
		default:
			w, err = saved().Get(args.Name)
		}
		if err != nil {
			return tool.Action{}, err
		}
		return tool.Action{Summary: w.Name, Effects: tool.Effects{Alone: true}, Run: func(ctx context.Context, call tool.Call) (tool.Result, error) {
			result, err := launch(ctx, call.ID, w, args.Args)
			if result.Run == "" {
				return tool.Result{}, err
			}
			failed := result.Status == event.RunFailed || result.Status == event.RunAborted
			return tool.Result{Text: result.Envelope().String(), Failed: failed, Changed: result.Changed, Denial: result.Denial}, err
		}}, nil
	})
}

func (e Envelope) String() string { return string(plainjson.Raw(e)) }

// Guideline tells a model that has just been given t when to use it, and which workflows are saved.
func Guideline(t tool.Tool, saved Catalog) string {
	var text strings.Builder
	fmt.Fprintf(&text, "%s\narguments: %s\nSaved workflows:", strings.TrimSpace(guideline), t.Schema())
	for _, entry := range saved {
		if w, err := entry.Parse(); err == nil {
			fmt.Fprintf(&text, "\n%s(%s): %s", entry.Name(), strings.Join(w.file.Keys("args"), ", "), printable.Excerpt(w.Description, 160))
		}
	}
	return text.String()
}
