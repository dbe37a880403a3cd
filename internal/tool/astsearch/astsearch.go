// Package astsearch has the tool that finds code by its shape with ast-grep, and
// by text, saying so, where that cannot run.
package astsearch

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"belay/internal/printable"
	"belay/internal/proc"
	"belay/internal/tool"
	"belay/internal/tool/shell"
	"belay/internal/workspace"
)

// Options are what the tool works with.
type Options struct {
	Workspace *workspace.Workspace
	Shell     *shell.Shell
	// Env is searched for ast-grep, and may name it.
	Env proc.Env
	// TextSearch is search_files.
	TextSearch tool.Tool
	// MayRun reports whether commands are allowed. When not, no process is started.
	MayRun func() bool
}

type arguments struct {
	Pattern  string `json:"pattern" jsonschema:"code in which $X stands for one node and $$$ for any number, e.g. log($A, $$$)"`
	Language string `json:"language,omitempty" jsonschema:"e.g. go, ts, python; default by file extension"`
	Path     string `json:"path,omitempty" jsonschema:"folder or file"`
}

// Tool returns ast_search.
func Tool(o Options) tool.Tool {
	return tool.New("ast_search", "Search code by its syntax tree (AST) with an ast-grep pattern, whatever its layout.", 0, o.prepare)
}

func (o Options) prepare(ctx context.Context, args arguments) (action tool.Action, err error) {
	if strings.TrimSpace(args.Pattern) == "" {
		return action, errors.New("the pattern is empty")
	}
	if args.Path, err = o.Workspace.ResolveFile(cmp.Or(args.Path, ".")); err != nil {
		return action, err
	}
	if _, err := o.Workspace.Stat(args.Path); err != nil {
		return action, err
	}
	program, err := o.program()
	if err != nil {
		return o.byText(ctx, args, err)
	}
	command := shell.Command{Argv: []string{program, "run", "--json=stream", "--pattern=" + args.Pattern}}
	if args.Language != "" {
		command.Argv = append(command.Argv, "--lang="+args.Language)
	}
	command.Argv = append(command.Argv, "--", args.Path)
	action = o.Shell.Action(command)
	action.Summary, action.Effects.Reads = args.Pattern, []string{args.Path}
	action.Run = func(ctx context.Context, call tool.Call) (tool.Result, error) {
		return o.byShape(ctx, call, command, args)
	}
	return action, nil
}

func (o Options) byShape(ctx context.Context, call tool.Call, command shell.Command, args arguments) (tool.Result, error) {
	found := &matches{listed: map[string]bool{args.Path: true}}
	// ast-grep reads files itself, secret and forbidden ones too. Only those that a listing shows may answer.
	if info, err := o.Workspace.Stat(args.Path); err == nil && info.IsDir() {
		files, err := o.Workspace.List(ctx, args.Path, func(e workspace.Entry) bool { return e.Type().IsRegular() })
		if err != nil {
			return tool.Result{}, err
		}
		for _, file := range files {
			found.listed[file.Path] = true
		}
	}
	command.Stdout = found
	outcome, err := o.Shell.Exec(ctx, call, command)
	if err != nil {
		fallback, err := o.byText(ctx, args, fmt.Errorf("ast-grep could not start: %w", err))
		if err != nil {
			return tool.Result{}, err
		}
		return fallback.Run(ctx, call)
	}
	// Status 1 is also how it says that nothing matched.
	if outcome.Status > 1 || outcome.Stopped != nil || outcome.Status == 1 && strings.Contains(strings.ToLower(outcome.Output), "error:") {
		return outcome.Result(), nil
	}
	return tool.Textf("%s", strings.TrimSpace(found.render(call.Limit)+outcome.Output)), nil
}

type match struct {
	File, Lines string
	Range       struct{ Start struct{ Line int } }
}

// matches takes ast-grep's output, a match a line.
type matches struct {
	listed  map[string]bool
	pending []byte
	kept    []match
	total   int
}

func (m *matches) Write(p []byte) (int, error) {
	const mostKept, longest = 2000, 1000
	m.pending = append(m.pending, p...)
	if !bytes.Contains(p, []byte("\n")) {
		return len(p), nil
	}
	end := bytes.LastIndexByte(m.pending, '\n') + 1
	for line := range bytes.Lines(m.pending[:end]) {
		var each match
		err := json.Unmarshal(line, &each)
		if each.File = filepath.ToSlash(filepath.Clean(each.File)); err != nil || !m.listed[each.File] {
			continue
		}
		// Lines are dropped whole, since half of one could hold half a secret.
		if len(each.Lines) > longest {
			each.Lines = each.Lines[:strings.LastIndexByte(each.Lines[:longest], '\n')+1] + "…"
		}
		if m.total++; m.total <= mostKept {
			each.Lines = printable.OneLine(each.Lines)
			m.kept = append(m.kept, each)
		}
	}
	m.pending = append(m.pending[:0], m.pending[end:]...)
	return len(p), nil
}

func (m *matches) render(limit int) string {
	slices.SortFunc(m.kept, func(a, b match) int {
		return cmp.Or(strings.Compare(a.File, b.File), a.Range.Start.Line-b.Range.Start.Line)
	})
	var out strings.Builder
	fmt.Fprintf(&out, "[backend: ast-grep; %d matches]\n", m.total)
	for _, each := range m.kept {
		if out.Len() > limit {
			out.WriteString("[Narrow the pattern or path to see the rest.]\n")
			break
		}
		fmt.Fprintf(&out, "%s:%d:%s\n", each.File, each.Range.Start.Line+1, each.Lines)
	}
	return out.String()
}
