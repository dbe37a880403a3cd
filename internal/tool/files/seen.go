package files

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"iter"
	"slices"
	"sync"

	"belay/internal/event"
	"belay/internal/tool/files/edit"
)

// seen is what the model knows of each file. It goes by content, so a new
// time stamp means nothing, and a change under the same one is noticed.
type seen struct {
	mu       sync.Mutex
	spans    map[string][]event.FileSpan
	history  iter.Seq2[int64, event.ToolResult]
	recalled sync.Once
}

func spanOf(path string, offset int64, data []byte) event.FileSpan {
	sum := sha256.Sum256(data)
	return event.FileSpan{Path: path, Offset: offset, Length: int64(len(data)), Sum: hex.EncodeToString(sum[:])}
}

func (s *seen) add(spans ...event.FileSpan) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, span := range spans {
		others := slices.DeleteFunc(s.spans[span.Path], func(old event.FileSpan) bool {
			return old.Offset == span.Offset && old.Length == span.Length
		})
		s.spans[span.Path] = append(others, span)
	}
}

func (s *seen) recall() {
	if s.history != nil {
		for _, result := range s.history {
			s.add(result.Reads...)
		}
	}
}

// wrote records that the model knows all of a file, which now holds data.
func (s *seen) wrote(path string, data []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.spans[path] = []event.FileSpan{spanOf(path, 0, data)}
}

// check returns nil if the model has seen every byte of data, the content of
// a file, and else says what it must read.
func (s *seen) check(path string, data []byte) error {
	s.recalled.Do(s.recall)
	s.mu.Lock()
	defer s.mu.Unlock()
	spans := s.spans[path]
	slices.SortFunc(spans, func(a, b event.FileSpan) int { return cmp.Compare(a.Offset, b.Offset) })
	var known int64
	stale := false
	for _, span := range spans {
		end := span.Offset + span.Length
		if span.Offset < 0 || end < span.Offset || end > int64(len(data)) || spanOf(path, span.Offset, data[span.Offset:end]) != span {
			stale = true
		} else if span.Offset <= known {
			known = max(known, end)
		}
	}
	switch {
	case known == int64(len(data)):
		return nil
	case len(spans) == 0:
		return errors.New("it exists and you have not read it; read it first")
	case stale:
		return errors.New("it has changed since you read it; read it again")
	}
	return fmt.Errorf("you have not read it from line %d on; read that first, or use replace_in_file", edit.LineAt(string(data), int(known)))
}
