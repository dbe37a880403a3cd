package extension

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"belay/internal/tool"
)

// Guidance is told to a step that builds, and to no other.
//
//go:embed guidance.md
var Guidance string

// IsTool reports whether name is one of the four tools of a [Workshop].
func IsTool(name string) bool {
	return slices.Contains([]string{"extension_build", "extension_validate", "extension_publish", "extension_list"}, name)
}

// A Workshop is where one step builds.
type Workshop struct {
	Loader
	// Drafts is the step's own folder. Published is the run's shelf, and Kept the user's.
	Drafts          string
	Published, Kept Shelf
	// Mask hides secrets in what is stored.
	Mask func(string) string
}

type nameArgs struct {
	Name string `json:"name"`
}

// Tools returns the four tools.
func (w Workshop) Tools() []tool.Tool {
	return []tool.Tool{
		inTurn("extension_build", "Save the draft of a new tool: a script or an MCP server. Give all of it each time.", w.build),
		tool.New("extension_validate", "Start a draft in the sandbox and run its test.", tool.Shell, w.validate),
		inTurn("extension_publish", "Publish a draft for later steps, and get its identity.", w.publish),
		inTurn("extension_list", "List the extensions that are published.", w.list),
	}
}

// inTurn returns a tool whose calls need no access, and still keep their order.
func inTurn[A any](name, description string, run func(A) (string, error)) tool.Tool {
	return tool.New(name, description, 0, func(_ context.Context, args A) (tool.Action, error) {
		return tool.Action{Effects: tool.Effects{Alone: true}, Run: func(context.Context, tool.Call) (tool.Result, error) {
			text, err := run(args)
			return tool.Result{Text: text}, err
		}}, nil
	})
}

func (w Workshop) draftShelf(name string) Shelf { return Shelf(filepath.Join(w.Drafts, name)) }

func (w Workshop) draft(name string) (Extension, error) {
	if validName(name) {
		if e, err := Find(name, w.draftShelf(name)); err == nil {
			return e, nil
		}
	}
	return Extension{}, fmt.Errorf("you have no draft %.60q; extension_build saves one", name)
}

func (w Workshop) build(e Extension) (string, error) {
	if err := e.check(); err != nil {
		return "", err
	}
	if text := string(e.encode()); w.Mask(text) != text {
		return "", errors.New("it holds a secret, which is never stored; leave that out")
	}
	shelf := w.draftShelf(e.Name)
	return "Saved the draft " + e.Name + ". Validate it next.", errors.Join(os.RemoveAll(string(shelf)), shelf.Put(e))
}

// validate has the effects of the draft's test if it has one, so that undo covers what that changes.
func (w Workshop) validate(_ context.Context, args nameArgs) (tool.Action, error) {
	e, err := w.draft(args.Name)
	if err != nil {
		return tool.Action{}, err
	}
	test := tool.Action{Summary: e.ID(), Effects: tool.Effects{Alone: true}}
	if len(e.Test) > 0 {
		test = w.action(e, e.Test, nil)
	} else if e.Kind == Server {
		test.Effects = w.action(e, e.Command, nil).Effects
	}
	action := test
	action.Run = func(ctx context.Context, call tool.Call) (tool.Result, error) {
		loaded, err := w.tryLoad(ctx, e)
		if err != nil {
			return tool.Result{}, fmt.Errorf("it does not load: %w", err)
		}
		if test.Run == nil {
			return tool.Textf("%s It has no test, so nothing shows that it works.", loaded), nil
		}
		result, err := test.Run(ctx, call)
		verdict := " Its test passed.\n"
		if result.Failed {
			verdict = " Its test failed.\n"
		}
		result.Text = loaded + verdict + result.Text
		return result, err
	}
	return action, nil
}

func (w Workshop) tryLoad(ctx context.Context, e Extension) (string, error) {
	tools, unload, err := w.Load(ctx, e)
	if err != nil {
		return "", err
	}
	var names []string
	for _, t := range tools {
		names = append(names, t.Name)
	}
	if names == nil {
		err = errors.New("it offers no tool")
	}
	return "It offers " + strings.Join(names, ", ") + ".", errors.Join(err, unload())
}

func (w Workshop) publish(args nameArgs) (string, error) {
	e, err := w.draft(args.Name)
	if err != nil {
		return "", err
	}
	return "Published as " + e.ID() + ". That fixes its content, and does not show that it works.", w.Published.Put(e)
}

func (w Workshop) list(struct{}) (string, error) {
	var lines []string
	for _, shelf := range []Shelf{w.Published, w.Kept} {
		all, err := shelf.List()
		for _, e := range all {
			lines = append(lines, fmt.Sprintf("%s (%s): %s", e.ID(), e.Kind, e.Description))
		}
		if err != nil {
			lines = append(lines, err.Error())
		}
	}
	if lines == nil {
		return "None is published.", nil
	}
	return strings.Join(lines, "\n"), nil
}
