package files

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"belay/internal/tool"
	"belay/internal/tool/files/edit"
)

type replacement struct {
	OldString  string `json:"old_string" jsonschema:"text copied from the file, with enough lines to be unique"`
	NewString  string `json:"new_string"`
	ReplaceAll bool   `json:"replace_all,omitempty"`
}

type replaceArgs struct {
	Path string `json:"path"`
	replacement
}

func (t toolbox) replaceInFile(ctx context.Context, args replaceArgs) (tool.Action, error) {
	return t.replace(ctx, args.Path, []replacement{args.replacement})
}

type multiEditArgs struct {
	Path string `json:"path"`
	// Only the top level of the arguments is checked for missing fields, and a
	// missing new_string must not pass for an empty one.
	Edits []struct {
		OldString  string  `json:"old_string"`
		NewString  *string `json:"new_string"`
		ReplaceAll bool    `json:"replace_all,omitempty"`
	} `json:"edits"`
}

func (t toolbox) multiEdit(ctx context.Context, args multiEditArgs) (tool.Action, error) {
	var edits []replacement
	for i, e := range args.Edits {
		if e.NewString == nil {
			return tool.Action{}, fmt.Errorf("edit %d lacks new_string", i+1)
		}
		edits = append(edits, replacement{e.OldString, *e.NewString, e.ReplaceAll})
	}
	if len(edits) == 0 {
		return tool.Action{}, errors.New("edits is empty")
	}
	return t.replace(ctx, args.Path, edits)
}

func (t toolbox) replace(ctx context.Context, path string, edits []replacement) (tool.Action, error) {
	p := plan{toolbox: t}
	c, err := p.existing(ctx, path)
	if err != nil {
		return tool.Action{}, err
	}
	count, loose := 0, false
	err = c.edit(func(text string) (string, error) {
		for i, e := range edits {
			edited, matches, err := e.apply(text)
			if err != nil && len(edits) > 1 {
				err = fmt.Errorf("edit %d: %w", i+1, err)
			}
			if err != nil {
				return "", err
			}
			c.note = fmt.Sprintf(" at line %d", edit.LineAt(text, matches[0].Start))
			text, count, loose = edited, count+len(matches), loose || matches[0].Loose
		}
		return text, nil
	})
	if err != nil {
		return tool.Action{}, err
	}
	if count > 1 {
		c.note = fmt.Sprintf(" in %d places", count)
	}
	if loose {
		c.note += " (the file's whitespace or quotes differed from old_string, and were followed)"
	}
	return p.action()
}

func (r replacement) apply(text string) (string, []edit.Match, error) {
	switch {
	case r.OldString != "":
		return edit.Replace(text, r.OldString, r.NewString, r.ReplaceAll)
	case text != "":
		return "", nil, errors.New("old_string is empty; to insert text, quote the line beside it in both strings")
	}
	return r.NewString, []edit.Match{{}}, nil
}

type writeArgs struct {
	Path    string `json:"path"`
	Content string `json:"content"`
}

func (t toolbox) writeFile(_ context.Context, args writeArgs) (tool.Action, error) {
	if strings.HasSuffix(args.Path, "/") {
		return tool.Action{}, fmt.Errorf("%s names a folder; write a file in it, which creates it", args.Path)
	}
	p := plan{toolbox: t}
	if _, err := p.put(args.Path, args.Content); err != nil {
		return tool.Action{}, err
	}
	return p.action()
}
