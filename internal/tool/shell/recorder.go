package shell

import (
	"bytes"
	"cmp"
	"io"
	"sync"
	"time"

	"belay/internal/secret"
	"belay/internal/session"
	"belay/internal/tool"
)

const (
	// recentSize is how far back a wait looks for its text.
	recentSize = 256 << 10
	// Output waits out the masker's rest, and at least shortestHold. A flood
	// goes on sooner, in batches that are larger where a look costs more.
	shortestHold        = 10 * time.Millisecond
	smallestBatch       = 4 << 10
	batchPerMillisecond = 16 << 10
)

// A recorder takes a command's output, makes it plain, then masks it (in that
// order, as a colour may split a secret), and keeps what has not been read.
// The command may have made the very secret file that it prints, so output is
// held until the masker has looked for new ones.
type recorder struct {
	masker *secret.Masker
	mu     sync.Mutex
	held   []byte
	// due is set while a release is waiting for its time.
	due    bool
	plain  plain
	masked io.WriteCloser
	unread unread
	fresh  func() *session.Output
}

// unread is the end of a recorder's chain.
type unread struct {
	live   io.Writer
	output *session.Output
	recent []byte
}

func (u *unread) Write(p []byte) (int, error) {
	_, _ = u.live.Write(p) // The record matters more than the display.
	if u.recent = append(u.recent, p...); len(u.recent) > 2*recentSize {
		u.recent = append(u.recent[:0], u.recent[len(u.recent)-recentSize:]...)
	}
	return u.output.Write(p)
}

func (s *Shell) newRecorder(call tool.Call) *recorder {
	r := &recorder{masker: s.options.Masker, fresh: func() *session.Output { return s.options.Outputs.New(call.Limit) }}
	r.unread = unread{live: cmp.Or(call.Live, io.Discard), output: r.fresh()}
	r.masked = s.options.Masker.Writer(&r.unread)
	r.plain.out = r.masked
	return r
}

func (r *recorder) Write(p []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	rest := r.masker.Rest()
	if len(r.held)+len(p) > smallestBatch+int(rest.Milliseconds())*batchPerMillisecond {
		r.masker.Refresh()
		r.pass()
		r.plain.write(p)
	} else if r.held = append(r.held, p...); !r.due {
		r.due = true
		time.AfterFunc(max(rest, shortestHold), func() {
			r.mu.Lock()
			defer r.mu.Unlock()
			r.due = false
			r.release()
		})
	}
	return len(p), nil
}

func (r *recorder) release() {
	if len(r.held) > 0 {
		r.masker.Refresh()
		r.pass()
	}
}

func (r *recorder) pass() {
	r.plain.write(r.held)
	r.held = r.held[:0]
}

// Close passes on all that was held back.
func (r *recorder) Close() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.masker.Refresh() // Also without output: a parser may have taken it.
	r.pass()
	r.held = nil
	r.plain.flush()
	_ = r.masked.Close()
}

// take returns what has come since the last take.
func (r *recorder) take() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.release()
	r.plain.flushSettled()
	text := r.unread.output.Text()
	r.unread.output, r.unread.recent = r.fresh(), nil
	return text
}

// shows reports whether the recent unread output holds text.
func (r *recorder) shows(text string) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.plain.flushSettled()
	return bytes.Contains(r.unread.recent, []byte(text))
}
