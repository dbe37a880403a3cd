package grep

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"runtime"

	"golang.org/x/sync/errgroup"

	"belay/internal/tool/files/edit"
)

var errEnough = errors.New("no more lines are wanted")

// SearchFile is [Searcher.Search] with a large file shared among the cores.
// The lines still come in order, and one at a time.
func (p *Pattern) SearchFile(ctx context.Context, file *io.SectionReader, found func(Line) bool) error {
	const sectionSize = 8 << 20
	head := make([]byte, 8<<10)
	if _, err := file.ReadAt(head, 0); err != nil || file.Size() <= sectionSize || edit.IsBinary(head) || isMarked(head) {
		return p.Searcher().Search(ctx, file, found)
	}
	return p.searchSections(ctx, file, sectionSize, found)
}

func (p *Pattern) searchSections(ctx context.Context, file *io.SectionReader, size int64, found func(Line) bool) error {
	idle := make(chan *Searcher, min(runtime.GOMAXPROCS(0)+1, 8))
	for range cap(idle) {
		idle <- p.Searcher()
	}
	group, running := errgroup.WithContext(ctx)
	previous := &section{done: make(chan struct{})}
	close(previous.done)
	for start := int64(0); start < file.Size() && running.Err() == nil; {
		searcher, end := <-idle, afterLine(file, start+size)
		this, before := &section{text: io.NewSectionReader(file, start, end-start), done: make(chan struct{})}, previous
		group.Go(func() error {
			defer func() { idle <- searcher }()
			return this.search(running, searcher, before, found)
		})
		start, previous = end, this
	}
	if err := group.Wait(); err != nil && !errors.Is(err, errEnough) {
		return err
	}
	return context.Cause(ctx)
}

// A section is some whole lines of a file.
type section struct {
	text io.Reader
	// done is closed once this and all before it are searched. Then last is the number of its last line.
	done chan struct{}
	last int
}

// search holds back its first match until the section before is done, which tells the line's number.
func (s *section) search(ctx context.Context, searcher *Searcher, before *section, found func(Line) bool) error {
	wanted := true
	hasTurn := func() bool {
		select {
		case <-before.done:
		case <-ctx.Done():
			wanted = false
		}
		return wanted
	}
	lines, err := searcher.searchText(ctx, s.text, 0, func(line Line) bool {
		wanted = hasTurn() && found(Line{before.last + line.Number, line.Text, line.MatchEnd})
		return wanted
	})
	if err != nil || !hasTurn() {
		return cmp.Or(err, errEnough)
	}
	s.last = before.last + lines
	close(s.done)
	return nil
}

// afterLine returns the offset after the line that holds an offset.
func afterLine(file *io.SectionReader, offset int64) int64 {
	for window := make([]byte, 16<<10); ; offset += int64(len(window)) {
		n, err := file.ReadAt(window, offset)
		if at := bytes.IndexByte(window[:n], '\n'); at >= 0 {
			return offset + int64(at) + 1
		} else if err != nil {
			return file.Size() // the search meets any error again
		}
	}
}
