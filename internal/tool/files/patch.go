package files

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"belay/internal/tool"
	"belay/internal/tool/files/patch"
)

//go:embed apply_patch.txt
var patchDescription string

type patchArgs struct {
	Patch string `json:"patch"`
}

func (t toolbox) applyPatch(ctx context.Context, args patchArgs) (tool.Action, error) {
	files, err := patch.Parse(args.Patch)
	if err != nil {
		return tool.Action{}, err
	}
	p := plan{toolbox: t}
	for _, file := range files {
		if err := p.patch(ctx, file); err != nil {
			return tool.Action{}, fmt.Errorf("no part of the patch was applied: %w", err)
		}
	}
	return p.action()
}

func (p *plan) patch(ctx context.Context, file patch.File) error {
	if file.Op == patch.Add {
		c, err := p.put(file.Path, patch.Content(file.Hunks))
		if err == nil {
			c.newMode = file.Mode
		}
		return err
	}
	c, err := p.existing(ctx, file.Path)
	if err != nil {
		return err
	}
	if file.Op == patch.Delete || file.MoveTo != "" {
		// The change is about the link's target, which must not be what goes.
		if info, err := os.Lstat(p.ws.Abs(file.Path)); err == nil && info.Mode()&fs.ModeSymlink != 0 {
			return fmt.Errorf("%s is a link; move or delete it with a command", file.Path)
		}
	}
	c.newMode = cmp.Or(file.Mode, c.newMode)
	if len(file.Hunks) > 0 {
		err = c.edit(func(text string) (string, error) {
			text, err := patch.Apply(text, file.Hunks)
			if err == nil && file.Op == patch.Delete && strings.TrimSpace(text) != "" {
				err = errors.New("it has lines that the patch does not delete; read it again")
			}
			return text, err
		})
	}
	switch {
	case err != nil:
		return err
	case file.Op == patch.Delete && len(file.Hunks) == 0 && errors.Is(c.unseen, errStale):
		return c.refuse(c.unseen)
	case file.Op == patch.Delete:
		c.after = nil
	case file.MoveTo != "":
		return p.move(c, file.MoveTo)
	}
	return nil
}

func (p *plan) move(from *change, path string) error {
	to, err := p.load(path)
	switch {
	case err != nil:
		return err
	case to == from:
		return fmt.Errorf("%s cannot move onto itself; drop the move", path)
	case to.after != nil:
		return fmt.Errorf("%s exists; pick another name, or delete it first", path)
	}
	to.after, to.newMode, to.unseen, to.origin = from.after, cmp.Or(from.newMode, from.mode), from.unseen, from.before
	from.after = nil
	return nil
}
