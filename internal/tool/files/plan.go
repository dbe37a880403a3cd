package files

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"sync"

	"belay/internal/tool"
	"belay/internal/tool/files/edit"
	"belay/internal/workspace"
)

// A plan is all that one call changes. Every editing tool makes one in memory,
// and the plan does the checking, the preview and the writing.
type plan struct {
	toolbox
	changes []*change
}

// A change is what happens to one file. Nil content is a file that is not there.
type change struct {
	path          string
	before, after []byte
	// origin is what after was made from: before, or a file that moved here.
	origin []byte
	// mode is the file's own, and newMode is zero unless it gets another.
	mode, newMode fs.FileMode
	// unseen is nil when the model knows all of after, and else says what it lacks.
	unseen error
	note   string
}

// load returns the change to a path, which starts as no change.
func (p *plan) load(name string) (*change, error) {
	path, err := p.ws.ResolveFile(name)
	if err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(p.changes, func(c *change) bool { return c.path == path }); i >= 0 {
		return p.changes[i], nil
	}
	data, err := p.content(path)
	if err != nil {
		return nil, err
	}
	c := &change{path: path, before: data, after: data, origin: data, unseen: p.seen.check(path, data)}
	if info, err := p.ws.Stat(path); err == nil {
		c.mode = info.Mode()
	}
	p.changes = append(p.changes, c)
	return c, nil
}

// content returns the bytes of a file, or nil if there is none.
func (t toolbox) content(path string) ([]byte, error) {
	data, err := t.ws.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return data, err
}

func (p *plan) existing(ctx context.Context, name string) (*change, error) {
	c, err := p.load(name)
	if err == nil && c.after == nil {
		return c, p.explain(ctx, c.path, fs.ErrNotExist)
	}
	if errors.Is(err, workspace.ErrFolder) {
		folder, _ := p.ws.Resolve(name) // load has resolved it
		return nil, p.explain(ctx, folder, err)
	}
	return c, err
}

// put plans a file's whole content. It replaces only what the model has seen.
func (p *plan) put(name, content string) (*change, error) {
	c, err := p.load(name)
	switch {
	case err != nil:
		return nil, err
	case c.after == nil:
		c.after, c.unseen = []byte(content), nil
		return c, nil
	case c.unseen != nil && !edit.IsBinary(c.after):
		return nil, c.refuse(c.unseen)
	}
	return c, c.edit(func(text string) (string, error) { return edit.Overwrite(text, content) })
}

func (c *change) edit(apply func(text string) (string, error)) error {
	after, err := edit.Apply(c.after, apply)
	if err != nil {
		return c.refuse(err)
	}
	c.after = after
	return nil
}

func (c *change) refuse(reason error) error {
	return fmt.Errorf("%s was not changed: %w", c.path, reason)
}

func (c *change) idle() bool {
	return same(c.before, c.after) && (c.newMode == 0 || c.newMode == c.mode)
}

func same(a, b []byte) bool { return (a == nil) == (b == nil) && bytes.Equal(a, b) }

// action checks the plan and readies it to run.
func (p *plan) action() (tool.Action, error) {
	var paths []string
	for _, c := range p.changes {
		if err := checkText(c.origin, c.after); err != nil {
			return tool.Action{}, c.refuse(err)
		}
		paths = append(paths, c.path)
	}
	diff := sync.OnceValue(p.diff)
	return tool.Action{
		Summary: strings.Join(paths, ", "),
		// An edit also reads: its errors and its diff show the file.
		Effects: tool.Effects{Reads: paths, Writes: paths},
		Preview: diff,
		Run: func(context.Context, tool.Call) (tool.Result, error) {
			if err := p.commit(); err != nil {
				return tool.Result{}, err
			}
			known := p.known()
			p.seen.wrote(known)
			return tool.Result{Text: p.report(), Diff: recorded(diff()), Wrote: known}, nil
		},
	}, nil
}

func (p *plan) diff() string {
	readable := func(data []byte) []byte {
		if data == nil || edit.IsBinary(data) {
			return data
		}
		return []byte(edit.Decode(data))
	}
	var all strings.Builder
	for _, c := range p.changes {
		all.WriteString(workspace.Diff(c.path, readable(c.before), readable(c.after)))
	}
	return all.String()
}

// recorded cuts a diff that would burden the log, and every later reading of it.
func recorded(diff string) string {
	const most = 1 << 20
	if len(diff) <= most {
		return diff
	}
	kept := strings.LastIndexByte(diff[:most], '\n') + 1 // half a line could hold half a secret
	return fmt.Sprintf("%s[%d more bytes of this diff are left out]\n", diff[:kept], len(diff)-kept)
}

func (p *plan) report() string {
	var lines []string
	for _, c := range p.changes {
		switch {
		case c.idle():
			lines = append(lines, c.path+" is unchanged: the new text is the same as the old.")
		case c.after == nil:
			lines = append(lines, "Deleted "+c.path+".")
		case c.before == nil:
			lines = append(lines, "Created "+c.path+".")
		default:
			lines = append(lines, "Edited "+c.path+c.note+".")
		}
		if err := brokenSyntax(c.path, c.origin, c.after); err != nil {
			lines = append(lines, fmt.Sprintf("Warning: the file no longer parses: %v", err))
		}
	}
	return strings.Join(lines, "\n")
}
