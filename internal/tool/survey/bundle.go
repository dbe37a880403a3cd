package survey

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"belay/internal/disk"
	"belay/internal/printable"
	"belay/internal/project"
	"belay/internal/tool"
	"belay/internal/workspace"
)

// maxBundle is the most bytes of files that one bundle holds.
const maxBundle = 1 << 20

type bundleArgs struct {
	Task  string   `json:"task,omitempty" jsonschema:"instructions for the reader"`
	Paths []string `json:"paths,omitempty" jsonschema:"files or folders; default the files that git shows changed"`
	output
}

type bundle struct {
	Format  int           `json:"format"`
	Task    string        `json:"task,omitempty"`
	Project string        `json:"project"`
	Git     gitState      `json:"git"`
	Files   []bundledFile `json:"files"`
	// Omitted names the files that are left out, and why.
	Omitted []string `json:"omitted,omitempty"`
}

type bundledFile struct {
	Path string `json:"path"`
	Text string `json:"text"`
}

func (t tools) bundle(_ context.Context, args bundleArgs) (tool.Action, error) {
	paths, err := t.resolve(args.Paths)
	if err != nil {
		return tool.Action{}, err
	}
	return t.deliver(args.output, workspace.BundleDir, paths, func(ctx context.Context) (document, error) {
		p, err := t.detect(ctx)
		if err != nil {
			return nil, err
		}
		b := &bundle{Format: format, Task: args.Task, Git: t.gitState(ctx, ""), Files: []bundledFile{}}
		b.Project = paragraph(languages(p), strings.Join(layout(p), ", "), describePackages(p, p.Packages, false))
		files, err := t.filesIn(ctx, paths)
		if paths == nil {
			files = slices.DeleteFunc(b.Git.paths(), func(file string) bool { return !p.Has(file) })
		}
		t.fill(b, files)
		return b, err
	})
}

func (t tools) resolve(paths []string) (resolved []string, err error) {
	for _, name := range paths {
		if name, err = t.ws.ResolveFile(name); err != nil {
			return nil, err
		}
		resolved = append(resolved, name)
	}
	return resolved, nil
}

func (t tools) filesIn(ctx context.Context, paths []string) (files []string, err error) {
	for _, name := range paths {
		info, err := t.ws.Stat(name)
		if err != nil {
			return nil, err
		}
		if !info.IsDir() {
			files = append(files, name)
			continue
		}
		entries, err := project.Files(ctx, t.ws, name)
		if err != nil {
			return nil, err
		}
		for _, e := range entries {
			if !workspace.IsSavedDocument(e.Path) {
				files = append(files, e.Path)
			}
		}
	}
	return files, nil
}

// fill adds each file whole or not at all.
func (t tools) fill(b *bundle, files []string) {
	room, seen := maxBundle, map[string]bool{}
	for _, file := range files {
		if seen[file] {
			continue
		}
		seen[file] = true
		if text, err := t.text(file, room); err != nil {
			b.Omitted = append(b.Omitted, err.Error())
		} else {
			b.Files, room = append(b.Files, bundledFile{file, text}), room-len(text)
		}
	}
	b.Omitted = printable.First(b.Omitted, 100)
}

func (t tools) text(file string, room int) (string, error) {
	if info, err := t.ws.Stat(file); err == nil && info.Size() > int64(room) {
		return "", fmt.Errorf("%s does not fit in the bundle's %d KB", file, maxBundle>>10)
	}
	data, err := t.ws.ReadFile(file)
	text := disk.Text(data)
	if strings.Contains(text, "\x00") {
		return "", fmt.Errorf("%s is binary", file)
	}
	// Before encoding, which would change the look of a secret.
	return t.Checks.Masker.Mask(text), err
}

func (b *bundle) markdown() string {
	var doc markdown
	doc.WriteString("# Context bundle\n\n")
	doc.section("Task", b.Task)
	doc.fenced("Project", b.Project)
	doc.fenced("Git", append([]string{b.Git.String()}, b.Git.Commits...)...)
	for _, file := range b.Files {
		doc.fenced("File "+strconv.Quote(file.Path), cmp.Or(file.Text, "(empty)"))
	}
	doc.fenced("Left out", b.Omitted...)
	return doc.String()
}
