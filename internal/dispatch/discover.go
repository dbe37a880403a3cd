package dispatch

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"belay/internal/tool"
)

// The tools through which a model reaches those that are not advertised.
const (
	FindTools = "find_tools"
	UseTool   = "use_tool"
)

// maxFound is the most schemas that one search returns.
const maxFound = 6

type findArgs struct {
	Query string `json:"query"`
}

type useArgs struct {
	Name      string          `json:"name"`
	Arguments json.RawMessage `json:"arguments"`
}

// Discovery returns find_tools and use_tool. Loading a tool through them adds
// a message and leaves the advertised list, and so the provider's cache, alone.
func (d *Dispatcher) Discovery() []tool.Tool {
	return []tool.Tool{
		tool.New(FindTools, "Get the schemas of more tools, by names or keywords.", 0, d.find),
		tool.Simple(UseTool, "Call a tool from find_tools.", 0, func(context.Context, tool.Call, useArgs) (tool.Result, error) {
			return tool.Result{}, errors.New("use_tool cannot call itself; name the tool that you want")
		}),
	}
}

func (d *Dispatcher) find(_ context.Context, args findArgs) (tool.Action, error) {
	return tool.Action{Summary: args.Query, Run: func(ctx context.Context, _ tool.Call) (tool.Result, error) {
		missing := d.Tools.AwaitSearch(ctx, args.Query)
		var shown, others []string
		for _, t := range d.Tools.Search(args.Query) {
			switch {
			case !d.Gate.Permits(t.Needs):
			case len(shown) < maxFound:
				shown = append(shown, fmt.Sprintf("%s: %s\narguments: %s", t.Name, t.Description, t.Schema()))
			default:
				others = append(others, t.Name)
			}
		}
		if len(shown) == 0 {
			shown = append(shown, fmt.Sprintf("Nothing fits %q. The tools are: %s", args.Query, strings.Join(d.permitted(d.Tools.All()), ", ")))
		}
		if len(others) > 0 {
			shown = append(shown, "These fit less well: "+strings.Join(others, ", "))
		}
		if missing != nil {
			shown = append(shown, missing.Error())
		}
		return tool.Result{Text: strings.Join(shown, "\n\n")}, nil
	}}, nil
}

func (d *Dispatcher) permitted(tools []tool.Tool) (names []string) {
	for _, t := range tools {
		if d.Gate.Permits(t.Needs) {
			names = append(names, t.Name)
		}
	}
	return names
}

// unwrap returns the call inside a use_tool, so that the gate judges that one.
func unwrap(name string, arguments json.RawMessage) (string, json.RawMessage, error) {
	if name != UseTool {
		return name, arguments, nil
	}
	var inner useArgs
	if err := json.Unmarshal(arguments, &inner); err != nil || inner.Name == "" {
		return "", nil, errors.New(`use_tool takes {"name": "TOOL", "arguments": {...}}`)
	}
	var quoted string
	switch {
	case inner.Arguments == nil || string(inner.Arguments) == "null":
		inner.Arguments = json.RawMessage("{}")
	case json.Unmarshal(inner.Arguments, &quoted) == nil:
		inner.Arguments = json.RawMessage(quoted)
	}
	return inner.Name, inner.Arguments, nil
}

func (d *Dispatcher) unknown(name string, arguments json.RawMessage) error {
	near := d.takers(name, arguments)
	if len(near) == 0 && name != "" {
		near = d.permitted(d.Tools.Search(name))
	}
	if len(near) == 0 {
		return fmt.Errorf("there is no tool %q. Use the ones that you were given, or look for one with %s", name, FindTools)
	}
	return fmt.Errorf("there is no tool %q; you may mean %s", name, strings.Join(near[:min(len(near), 3)], " or "))
}

// redirect adds to an error about arguments which tool would take them, since
// a small model often has the arguments right and the name wrong.
func (d *Dispatcher) redirect(err error, name string, arguments json.RawMessage) error {
	if _, mismatch := errors.AsType[tool.ArgumentError](err); mismatch {
		if near := d.takers(name, arguments); len(near) > 0 && near[0] != name {
			return fmt.Errorf("%w. These arguments fit %s: call that, if you meant it", err, near[0])
		}
	}
	return err
}

// takers names the tools with a name like this one that take these arguments.
func (d *Dispatcher) takers(name string, arguments json.RawMessage) []string {
	return d.permitted(slices.DeleteFunc(d.Tools.Search(strings.ReplaceAll(name, "_", " ")), func(t tool.Tool) bool { return !t.Takes(arguments) }))
}
