package checks

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"belay/internal/project"
	"belay/internal/tool"
	"belay/internal/tool/shell"
)

type scriptArgs struct {
	Script  string   `json:"script"`
	Args    []string `json:"args,omitempty" jsonschema:"passed on to the script"`
	Package string   `json:"package,omitempty" jsonschema:"folder or name of one package of a monorepo"`
	Timeout float64  `json:"timeout_s,omitempty" jsonschema:"default 600"`
}

func (r Runner) runScript(ctx context.Context, args scriptArgs) (tool.Action, error) {
	p, err := project.Detect(ctx, r.Workspace, r.Env)
	if err != nil {
		return tool.Action{}, err
	}
	packages, err := p.Select(args.Package)
	if err != nil {
		return tool.Action{}, err
	}
	i := slices.IndexFunc(packages, func(pkg project.Package) bool { return pkg.Manifest == "package.json" })
	if i < 0 {
		return tool.Action{}, errors.New("there is no package.json in " + packages[0].Dir + "; the packages are " + p.Choices())
	}
	gate, err := packages[i].Script(args.Script)
	if err != nil {
		return tool.Action{}, err
	}
	argv := gate.With(args.Args...)
	action := r.Shell.Action(shell.Command{Argv: argv, Dir: r.Workspace.Abs(gate.Dir), Timeout: cmp.Or(shell.Seconds(args.Timeout), defaultTimeout)})
	action.Summary = Text(gate.Dir, argv)
	return action, nil
}
