package files

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"strings"
	"unicode/utf8"

	"belay/internal/printable"
	"belay/internal/tool/files/edit"
)

// A lineRange counts from 1 and includes last, which is 0 for the end of the file.
type lineRange struct{ first, last int }

// A page is the part of a file that one read shows.
type page struct {
	lineRange
	offset int64
	data   []byte
	// total is the number of lines in the file, or 0 if they were not counted.
	total int
	// more is set when the file goes on, and clipped when it does so within the line.
	more, clipped bool
}

// readPage reads as many whole lines of want as fit in room, and holds no more
// than those in memory.
func readPage(ctx context.Context, in *bufio.Reader, want lineRange, room int, count bool) (page, error) {
	skipped, offset, err := skipLines(ctx, in, want.first-1)
	if err != nil {
		return page{}, err
	}
	window, err := io.ReadAll(io.LimitReader(in, int64(room)+1))
	if err != nil {
		return page{}, err
	}
	if len(window) == 0 && want.first > 1 {
		return page{}, fmt.Errorf("start_line is past the end: the file has %s", printable.Count(skipped, "line"))
	}
	p := page{lineRange: lineRange{want.first, want.first - 1}, offset: offset}
	size, shown := 0, 0
	for line := range bytes.Lines(window) {
		if shown += shownSize(line); shown > room || want.last > 0 && p.last == want.last {
			break
		}
		size, p.last = size+len(line), p.last+1
	}
	if size == 0 && len(window) > 0 {
		size, p.last, p.clipped = printable.RuneStart(window, room/2), p.first, true
	}
	p.data, p.more = window[:size], size < len(window)
	if count || !p.more {
		rest, _, err := skipLines(ctx, bufio.NewReader(io.MultiReader(bytes.NewReader(window), in)), math.MaxInt)
		p.total = skipped + rest
		return p, err
	}
	return p, nil
}

// shownSize bounds the size of a line in UTF-8, where Latin-1 takes up to twice as much.
func shownSize(line []byte) int {
	if utf8.Valid(line) {
		return len(line)
	}
	return len(edit.Decode(line))
}

// skipLines discards n lines, or all if there are fewer, and says how many
// lines and bytes those were.
func skipLines(ctx context.Context, in *bufio.Reader, n int) (lines int, size int64, err error) {
	for unended := false; lines < n; {
		chunk, err := in.Peek(in.Size())
		if err != nil && !errors.Is(err, io.EOF) || ctx.Err() != nil {
			return 0, 0, errors.Join(err, context.Cause(ctx))
		}
		if len(chunk) == 0 {
			if unended {
				lines++
			}
			break
		}
		end := len(chunk)
		if ends := bytes.Count(chunk, []byte("\n")); ends < n-lines {
			lines += ends
		} else {
			for end = 0; lines < n; lines++ {
				end += bytes.IndexByte(chunk[end:], '\n') + 1
			}
		}
		unended, size = chunk[end-1] != '\n', size+int64(end)
		_, _ = in.Discard(end) // the bytes are buffered
	}
	return lines, size, nil
}

// String returns the text, and unless that is the whole file, a note on the rest.
func (p page) String() string {
	text := edit.LF(edit.Decode(p.data))
	if p.first == 1 && !p.more {
		return text
	}
	note := fmt.Sprintf("Lines %d-%d", p.first, p.last)
	if p.total > 0 {
		note += fmt.Sprintf(" of %d", p.total)
	}
	if p.clipped {
		note += ". The line is too long to show whole; search_files shows the text around a match"
	}
	if p.more && p.last != p.total {
		note += fmt.Sprintf(". Continue with start_line=%d", p.last+1)
	}
	return fmt.Sprintf("%s\n[%s.]", strings.TrimSuffix(text, "\n"), note)
}
