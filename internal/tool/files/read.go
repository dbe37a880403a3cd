package files

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf16"

	"belay/internal/event"
	"belay/internal/tool"
	"belay/internal/tool/files/edit"
	"belay/internal/workspace"
)

const (
	// maxCounted is the largest file whose lines are counted for a note.
	maxCounted = 32 << 20
	maxPaths   = 50
)

type readArgs struct {
	Path      string `json:"path"`
	StartLine int    `json:"start_line,omitempty" jsonschema:"counts from 1"`
	EndLine   int    `json:"end_line,omitempty"`
}

func (t toolbox) readFile(_ context.Context, args readArgs) (tool.Action, error) {
	path, err := t.ws.ResolveFile(args.Path)
	if err != nil {
		return tool.Action{}, err
	}
	want := lineRange{max(args.StartLine, 1), max(args.EndLine, 0)}
	if want.last > 0 && want.last < want.first {
		return tool.Action{}, errors.New("end_line is before start_line")
	}
	return reading(path, []string{path}, func(ctx context.Context, room int) (tool.Result, error) {
		return t.read(ctx, path, want, room)
	}), nil
}

func (t toolbox) read(ctx context.Context, path string, want lineRange, room int) (tool.Result, error) {
	f, info, err := t.ws.Open(path)
	if errors.Is(err, workspace.ErrFolder) {
		const heading = "[A folder. Its files:]\n"
		listing, err := t.list(ctx, path, glob{}, room-len(heading))
		listing.Text = heading + listing.Text
		return listing, err
	}
	if err != nil {
		return tool.Result{}, t.explain(ctx, path, err)
	}
	defer f.Close()
	in := bufio.NewReaderSize(f, int(min(info.Size()+1, 256<<10)))
	head, _ := in.Peek(in.Size()) // an error shows again at the next read
	kind, isImage := event.ImageType(head)
	switch {
	case len(head) == 0:
		return tool.Textf("[The file is empty.]"), nil
	case isImage && edit.IsBinary(head):
		return t.readImage(path, kind, info.Size())
	case edit.IsBinary(head):
		return tool.Textf("[A binary file: %s, %d bytes. Use a command to inspect it.]", kind, info.Size()), nil
	case edit.IsUTF16(head):
		return t.readUTF16(ctx, path, want, room)
	}
	p, err := readPage(ctx, in, want, room, info.Size() <= maxCounted)
	if err != nil {
		return tool.Result{}, err
	}
	return t.shown(p, spanOf(path, p.offset, p.data)), nil
}

// readUTF16 decodes the whole file, since its lines cannot be found by the byte.
func (t toolbox) readUTF16(ctx context.Context, path string, want lineRange, room int) (tool.Result, error) {
	data, err := t.ws.ReadFile(path)
	if err != nil {
		return tool.Result{}, err
	}
	text := edit.Decode(data)
	p, err := readPage(ctx, bufio.NewReader(strings.NewReader(text)), want, room, true)
	if err != nil {
		return tool.Result{}, err
	}
	inFile := func(offset int64) int64 {
		if offset == 0 {
			return 0
		}
		return int64(min(len(data), 2*len(utf16.Encode([]rune(edit.BOM+text[:offset])))))
	}
	start, end := inFile(p.offset), inFile(p.offset+int64(len(p.data)))
	return t.shown(p, spanOf(path, start, data[start:end])), nil
}

func (t toolbox) shown(p page, span event.FileSpan) tool.Result {
	t.seen.read(span)
	return tool.Result{Text: p.String(), Reads: []event.FileSpan{span}}
}

func (t toolbox) readImage(path, kind string, size int64) (tool.Result, error) {
	if size > event.MaxImageBytes {
		return tool.Result{}, fmt.Errorf("%s has %d bytes and a model takes %d; make a smaller copy", path, size, event.MaxImageBytes)
	}
	data, err := t.ws.ReadFile(path)
	if err != nil {
		return tool.Result{}, err
	}
	return tool.Result{
		Text:   fmt.Sprintf("[An image: %s, %d bytes.]", kind, size),
		Images: []event.Image{{MediaType: kind, Data: data}},
		Reads:  []event.FileSpan{spanOf(path, 0, data)},
	}, nil
}

type readManyArgs struct {
	Paths []string `json:"paths"`
}

func (t toolbox) readManyFiles(_ context.Context, args readManyArgs) (tool.Action, error) {
	if len(args.Paths) == 0 || len(args.Paths) > maxPaths {
		return tool.Action{}, fmt.Errorf("give 1 to %d paths", maxPaths)
	}
	var paths []string
	var refused strings.Builder
	for _, name := range args.Paths {
		if path, err := t.ws.ResolveFile(name); err != nil {
			fmt.Fprintf(&refused, "[%v]\n", err)
		} else if !slices.Contains(paths, path) {
			paths = append(paths, path)
		}
	}
	return reading(strings.Join(paths, ", "), paths, func(ctx context.Context, room int) (tool.Result, error) {
		all := t.readEach(ctx, paths, room-refused.Len())
		all.Text += refused.String()
		return all, context.Cause(ctx)
	}), nil
}

// readEach shares room among the files. The smallest go first, and what they
// leave goes to the larger ones. It fails only if no file can be read.
func (t toolbox) readEach(ctx context.Context, paths []string, room int) tool.Result {
	const overhead = 100 // a heading's frame and a note
	sizes := map[string]int64{}
	for _, path := range paths {
		if info, err := t.ws.Stat(path); err == nil {
			sizes[path] = info.Size()
		}
	}
	all, texts := tool.Result{Failed: true}, map[string]string{}
	for i, path := range slices.SortedStableFunc(slices.Values(paths), func(a, b string) int { return cmp.Compare(sizes[a], sizes[b]) }) {
		one, err := t.read(ctx, path, lineRange{first: 1}, max(1, room/(len(paths)-i)-len(path)-overhead))
		if err != nil {
			one.Text = fmt.Sprintf("[%v]", err)
		}
		texts[path] = fmt.Sprintf("==> %s <==\n%s\n", path, strings.TrimSuffix(one.Text, "\n"))
		room -= len(texts[path])
		all.Images, all.Reads = append(all.Images, one.Images...), append(all.Reads, one.Reads...)
		all.Failed = all.Failed && err != nil
	}
	for _, path := range paths {
		all.Text += texts[path]
	}
	return all
}
