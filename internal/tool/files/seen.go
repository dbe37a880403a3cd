package files

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"sync"

	"belay/internal/event"
	"belay/internal/session"
	"belay/internal/tool/files/edit"
)

// seen is what the model knows of each file. It goes by content, so a new
// time stamp means nothing, and a change under the same one is noticed.
type seen struct {
	session *session.Session

	mu    sync.Mutex
	spans map[string][]event.FileSpan // nil until the history is recalled
	// fresh are the reads that are not yet in spans, in order.
	fresh []read
}

// A read is a part of a file, and the reply that asked for it.
type read struct {
	event.FileSpan
	reply int64
}

func spanOf(path string, offset int64, data []byte) event.FileSpan {
	sum := sha256.Sum256(data)
	return event.FileSpan{Path: path, Offset: offset, Length: int64(len(data)), Sum: hex.EncodeToString(sum[:])}
}

func (s *seen) read(span event.FileSpan) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.fresh = append(s.fresh, read{span, s.latestReply()})
}

// wrote records that the model knows all of some files, and forgets what they held.
func (s *seen) wrote(files []event.FileSpan) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.learn(nil, files)
	for _, file := range files {
		s.fresh = slices.DeleteFunc(s.fresh, func(r read) bool { return r.Path == file.Path })
	}
}

func (s *seen) learn(parts, wholes []event.FileSpan) {
	for _, span := range parts {
		others := slices.DeleteFunc(s.spans[span.Path], func(old event.FileSpan) bool {
			return old.Offset == span.Offset && old.Length == span.Length
		})
		s.spans[span.Path] = append(others, span)
	}
	for _, file := range wholes {
		s.spans[file.Path] = []event.FileSpan{file}
	}
}

// latestReply is 0 when the calls are no model's.
func (s *seen) latestReply() int64 {
	_, seq := session.Latest[event.Reply](s.session)
	return seq
}

// catchUp learns what the model had been shown when it wrote its latest reply.
// What that reply itself reads does not count: its edits were written blind.
func (s *seen) catchUp() {
	latest := s.latestReply()
	shown := func(seq int64) bool { return latest == 0 || seq < latest }
	if s.spans == nil {
		s.recall(shown)
	}
	for len(s.fresh) > 0 && shown(s.fresh[0].reply) {
		s.learn([]event.FileSpan{s.fresh[0].FileSpan}, nil)
		s.fresh = s.fresh[1:]
	}
}

// recall reads the log, but not what was compacted away: the model no longer
// has that, and it can be hundreds of megabytes.
func (s *seen) recall(shown func(seq int64) bool) {
	s.spans = map[string][]event.FileSpan{}
	compacted, _ := session.Latest[event.Compacted](s.session)
	for _, header := range s.session.Branch() {
		if header.Kind == (event.ToolResult{}).Kind() && header.Seq > compacted.Through && shown(header.Seq) {
			e, _ := s.session.Read(header.Seq) // a damaged entry vouches for nothing
			result, _ := e.Body.(event.ToolResult)
			s.learn(result.Reads, result.Wrote)
		}
	}
}

var errStale = errors.New("it has changed since you read it; read it again")

// check returns nil if the model has seen every byte of data, the content of
// a file, and else says what it must read.
func (s *seen) check(path string, data []byte) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.catchUp()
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
		return errStale
	}
	return fmt.Errorf("you have not read it from line %d on; read that first, or use replace_in_file", edit.LineAt(string(data), int(known)))
}
