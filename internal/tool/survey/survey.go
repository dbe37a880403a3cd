// Package survey has the tools that describe a project and the state of the work
// on it. They run none of the project's programs.
package survey

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"belay/internal/disk"
	"belay/internal/proc"
	"belay/internal/project"
	"belay/internal/project/repomap"
	"belay/internal/session"
	"belay/internal/tool"
	"belay/internal/tool/checks"
	"belay/internal/workspace"
)

// Options are what the tools work with.
type Options struct {
	// Checks gives the workspace, and says which commands its tools would run.
	Checks checks.Runner
	// Git starts git.
	Git     proc.Runner
	Session *session.Session
}

type tools struct {
	Options
	ws *workspace.Workspace
}

// Tools returns the tools. Only repo_map is listed; the others are found by search.
func Tools(o Options) []tool.Tool {
	t := tools{o, o.Checks.Workspace}
	return tool.InFamily("project", []tool.Tool{
		tool.New("repo_map", "Give an overview of the codebase's structure: its most referenced symbols (functions, types, classes) with file and line.", 0, t.repoMap),
		tool.Simple("inspect_project", "Describe the project: languages, packages, package managers, scripts, and its build, lint and test commands.", 0, t.inspect),
		tool.Simple("repo_handbook", "A guide for onboarding in a new repository: purpose, layout, commands, CI, conventions, documents and key symbols.", 0, t.handbook),
		tool.New("context_bundle", "Pack a task, chosen files, the project's shape and git state into one document for a handoff.", 0, t.bundle),
		tool.Simple("verification_plan", "Recommend the checks to run before calling the changes done. Runs nothing.", 0, t.plan),
		tool.New("verification_report", "Report on the work for a handoff: git evidence, the checks that this session ran, and notes.", 0, t.report),
	}, "repo_map")
}

func (t tools) detect(ctx context.Context) (*project.Project, error) {
	return project.Detect(ctx, t.ws, t.Checks.Env)
}

type mapArgs struct {
	Path      string `json:"path,omitempty" jsonschema:"folder or file"`
	Focus     string `json:"focus,omitempty" jsonschema:"words; symbols and paths that hold them come first"`
	MaxTokens int    `json:"max_tokens,omitempty" jsonschema:"default 1500"`
}

func (t tools) repoMap(_ context.Context, args mapArgs) (tool.Action, error) {
	const bytesPerToken, usual, least = 4, 1500, 100
	dir, err := t.ws.ResolveFile(cmp.Or(args.Path, "."))
	if err == nil {
		_, err = t.ws.Stat(dir)
	}
	run := func(ctx context.Context, call tool.Call) (tool.Result, error) {
		files, err := project.Files(ctx, t.ws, ".")
		if err == nil && !containsAny(files, dir) {
			// An added, ignored or vendored folder, asked for by name.
			files, err = project.Files(ctx, t.ws, dir)
		}
		if err != nil {
			return tool.Result{}, err
		}
		m, err := repomap.Build(ctx, t.ws, files, dir, strings.Fields(args.Focus))
		return tool.Result{Text: m.Render(min(max(cmp.Or(args.MaxTokens, usual), least), call.Limit/bytesPerToken) * bytesPerToken)}, err
	}
	return tool.Action{Summary: strings.TrimSpace(dir + " " + args.Focus), Effects: tool.Effects{Reads: []string{dir}}, Run: run}, err
}

func containsAny(files []workspace.Entry, dir string) bool {
	return slices.ContainsFunc(files, func(e workspace.Entry) bool { return disk.Under(e.Path, dir) })
}
