package session

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	"belay/internal/event"
)

// syncDelay bounds what a power cut can take, and lets quick steps share a sync.
const syncDelay = 100 * time.Millisecond

// A fileLog keeps one entry a line. Opening it reads only each line's header,
// so a long history costs little until it is needed.
type fileLog struct {
	file    *os.File
	headers []event.Header
	spans   []span // where each header's line lies
	size    int64
	damaged int  // lines that could not be used
	torn    bool // the file does not end with a newline
	syncDue atomic.Bool
}

type span struct{ offset, length int64 }

// openFileLog indexes file, stopping after the first header for which enough is true.
func openFileLog(file *os.File, enough func(event.Header) bool) (*fileLog, error) {
	l := &fileLog{file: file}
	lines := scanLines(file)
	for lines.Scan() {
		if header, ok := l.index(lines.Bytes()); ok && enough(header) {
			break
		}
	}
	return l, lines.Err()
}

const maxEntryBytes = 256 << 20

func scanLines(file *os.File) *bufio.Scanner {
	lines := bufio.NewScanner(file)
	lines.Buffer(make([]byte, 32<<10), maxEntryBytes)
	lines.Split(wholeLines)
	return lines
}

// wholeLines splits like bufio.ScanLines but keeps the line ends.
func wholeLines(data []byte, atEOF bool) (int, []byte, error) {
	if end := bytes.IndexByte(data, '\n'); end >= 0 {
		return end + 1, data[:end+1], nil
	}
	if atEOF && len(data) > 0 {
		return len(data), data, nil
	}
	return 0, nil, nil
}

func (l *fileLog) index(line []byte) (event.Header, bool) {
	l.size += int64(len(line))
	l.torn = line[len(line)-1] != '\n'
	if rest := afterDamage(line); len(rest) < len(line) {
		l.damaged++
		line = rest
	}
	if len(bytes.TrimSpace(line)) == 0 {
		return event.Header{}, false
	}
	header, ok := parseHeader(line)
	if !ok || header.Seq <= lastSeq(l.headers) {
		l.damaged++
		return event.Header{}, false
	}
	// A torn entry keeps its number, and fails when it is read.
	if l.torn && !json.Valid(line) {
		l.damaged++
	}
	l.headers = append(l.headers, header)
	l.spans = append(l.spans, span{l.size - int64(len(line)), int64(len(line))})
	return header, true
}

// afterDamage drops the run of NULs that a power cut can leave where entries were.
func afterDamage(line []byte) []byte {
	if bytes.IndexByte(line, 0) < 0 { // which is far quicker than a search from the end
		return line
	}
	return line[bytes.LastIndexByte(line, 0)+1:]
}

// parseHeader reads the fields that open every line, without the rest of it.
func parseHeader(line []byte) (h event.Header, ok bool) {
	number := func(key string) int64 {
		rest, found := bytes.CutPrefix(line, []byte(key))
		if !found {
			return 0
		}
		var digits []byte
		digits, line, _ = bytes.Cut(rest, []byte(","))
		n, _ := strconv.ParseInt(string(digits), 10, 48)
		return n
	}
	h.Seq, h.Parent = number(`{"seq":`), number(`"parent":`)
	rest, typed := bytes.CutPrefix(line, []byte(`"type":"`))
	kind, _, closed := bytes.Cut(rest, []byte(`"`))
	if !typed || !closed {
		return h, false
	}
	h.Kind = event.Kind(kind)
	return h, h.Seq > 0 && h.Parent < h.Seq
}

func (l *fileLog) Headers() []event.Header { return l.headers }

func (l *fileLog) Read(seq int64) (event.Event, error) {
	i, found := position(l.headers, seq)
	if !found {
		return event.Event{}, fmt.Errorf("entry %d: %w", seq, ErrDamaged)
	}
	line := make([]byte, l.spans[i].length)
	if _, err := l.file.ReadAt(line, l.spans[i].offset); err != nil && !errors.Is(err, io.EOF) {
		return event.Event{}, err
	}
	var e event.Event
	if err := e.UnmarshalJSON(line); err != nil {
		return event.Event{}, fmt.Errorf("entry %d: %w (%w)", seq, ErrDamaged, err)
	}
	return e, nil
}

func (l *fileLog) Append(e event.Event) error {
	var line bytes.Buffer
	if l.torn {
		line.WriteByte('\n')
	}
	start := int64(line.Len())
	if err := event.Write(&line, e); err != nil {
		return err
	}
	n, err := l.file.Write(line.Bytes())
	l.size += int64(n)
	if l.torn = err != nil; l.torn {
		return err
	}
	l.headers = append(l.headers, e.Header)
	l.spans = append(l.spans, span{l.size - int64(n) + start, int64(n) - start})
	if !l.syncDue.Swap(true) {
		time.AfterFunc(syncDelay, func() {
			l.syncDue.Store(false)
			_ = l.file.Sync() // the sync that ends the turn reports a failing disk
		})
	}
	return nil
}

func (l *fileLog) Sync() error  { return l.file.Sync() }
func (l *fileLog) Close() error { return l.file.Close() }

// position finds seq among headers, or the place where it would be.
func position(headers []event.Header, seq int64) (int, bool) {
	return slices.BinarySearchFunc(headers, seq, func(h event.Header, seq int64) int { return cmp.Compare(h.Seq, seq) })
}
