package evidence

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"belay/internal/secret"
	"belay/internal/workspace"
)

const (
	windowSize = 2 << 20
	// margin is read on both sides of a window, so that no choice of offset cuts a secret in two.
	margin = 64 << 10
	// blank stands for each byte of a secret.
	blank = '*'
)

// A window is a part of a file, with its secrets blanked out.
type window struct {
	offset int64
	data   []byte
	// secrets are those that reach into data, by position in it. One may begin before it.
	secrets []secret.Match
}

// A source is an open file that is read in windows.
type source struct {
	workspace.File
	size   int64
	masker *secret.Masker
	// buffer holds a window, and narrow the same without its zero bytes.
	buffer, narrow []byte
}

// open opens a file that reaches as far as offset.
func (o Options) open(path string, offset int64) (*source, error) {
	file, info, err := o.Workspace.Open(path)
	if err != nil {
		return nil, err
	}
	if offset < 0 || offset > info.Size() {
		return nil, errors.Join(fmt.Errorf("%s has %d bytes; give an offset within it", path, info.Size()), file.Close())
	}
	return &source{File: file, size: info.Size(), masker: o.Masker}, nil
}

// window returns up to length bytes from offset. They last until the next call.
func (s *source) window(offset int64, length int) (window, error) {
	before := int(min(offset, margin))
	wanted := before + int(min(int64(length+margin), s.size-offset))
	s.buffer = slices.Grow(s.buffer[:0], wanted)[:wanted]
	n, err := s.ReadAt(s.buffer, offset-int64(before))
	if err != nil && !errors.Is(err, io.EOF) {
		return window{}, err
	}
	w := window{offset: offset, data: s.buffer[min(before, n):min(before+length, n)]}
	for _, match := range s.find(s.buffer[:n]) {
		match.Start, match.End = match.Start-before, match.End-before
		if match.End > 0 && match.Start < len(w.data) {
			w.secrets = append(w.secrets, match)
			for i := max(match.Start, 0); i < min(match.End, len(w.data)); i++ {
				if w.data[i] != '\n' { // Lines keep their numbers.
					w.data[i] = blank
				}
			}
		}
	}
	return w, nil
}

// find returns the secrets in data, in order. It looks a second time without the
// zero bytes, where UTF-16 spells what the masker would hide from read_file.
func (s *source) find(data []byte) []secret.Match {
	found := s.masker.FindBytes(data)
	if bytes.IndexByte(data, 0) < 0 {
		return found
	}
	s.narrow = withoutZeros(append(s.narrow[:0], data...))
	at, passed := -1, -1
	place := func(index int) int {
		for passed < index {
			if at++; data[at] != 0 {
				passed++
			}
		}
		return at
	}
	for _, match := range s.masker.FindBytes(s.narrow) {
		length := match.End - match.Start
		match.Start, match.End = place(match.Start), place(match.End-1)+1
		if match.End-match.Start > length {
			found = append(found, match)
		}
	}
	slices.SortStableFunc(found, func(a, b secret.Match) int { return a.Start - b.Start })
	return found
}

// withoutZeros works in place. It takes no branch, which binary data would make unpredictable.
func withoutZeros(data []byte) []byte {
	kept := 0
	for _, b := range data {
		data[kept] = b
		kept += (int(b) + 255) >> 8
	}
	return data[:kept]
}

// each visits the windows from offset on, while visit returns true.
func (s *source) each(ctx context.Context, offset int64, visit func(window) bool) error {
	for ; offset < s.size && ctx.Err() == nil; offset += windowSize {
		w, err := s.window(offset, windowSize)
		if err != nil || !visit(w) {
			return err
		}
	}
	return context.Cause(ctx)
}
