package session

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"os"
	"path/filepath"
	"sync"
	"time"

	"belay/internal/disk"
	"belay/internal/event"
)

// heartbeat is how often a streaming reply is noted.
const heartbeat = 10 * time.Second

// A Lifecycle is a log of what happened when, for diagnosing a run. It holds
// lengths and fingerprints and never text, so it can go into a bug report.
type Lifecycle struct {
	mu       sync.Mutex
	file     *os.File
	streamed time.Time // when the current reply was last noted
}

type lifecycleLine struct {
	Format int       `json:"format"`
	Time   time.Time `json:"time"`
	Seq    int64     `json:"seq,omitempty"`
	Type   string    `json:"type"`
	// Name is a model's, a tool's or a child's, or an outcome.
	Name string `json:"name,omitempty"`
	// Call is the same for a call's start and its result, which others may come between.
	Call    string       `json:"call,omitempty"`
	Changed int          `json:"changedFiles,omitempty"`
	Attempt int          `json:"attempt,omitempty"`
	Failed  bool         `json:"failed,omitempty"`
	Usage   *event.Usage `json:"usage,omitempty"`
	Bytes   int          `json:"bytes,omitempty"`
	SHA256  string       `json:"sha256,omitempty"`
}

// OpenLifecycle appends to the lifecycle log in dir.
func OpenLifecycle(dir string) (*Lifecycle, error) {
	file, err := disk.OpenLog(filepath.Join(dir, "lifecycle.jsonl"))
	return &Lifecycle{file: file}, err
}

// Path returns where the log is.
func (l *Lifecycle) Path() string { return l.file.Name() }

// Note adds an event. A line that cannot be written is not worth stopping a run for.
func (l *Lifecycle) Note(e event.Event) {
	l.mu.Lock()
	defer l.mu.Unlock()
	line := lifecycleLine{Format: Format, Time: e.Time, Seq: e.Seq, Type: string(e.Body.Kind())}
	switch b := e.Body.(type) {
	case event.TextDelta, event.ReasoningDelta, event.CallDelta:
		if e.Time.Sub(l.streamed) < heartbeat {
			return
		}
		line.Type = "heartbeat"
		if l.streamed.IsZero() {
			line.Type = "first_chunk"
		}
		l.streamed = e.Time
	case event.ToolOutput:
		return
	case event.RequestStarted:
		line.Name, line.Attempt, l.streamed = b.Provider+"/"+b.Model, b.Attempt, time.Time{}
	case event.ModelSwitched:
		line.Name = b.To
	case event.Reply:
		line.Usage = &b.Usage
	case event.ToolStarted:
		line.Name, line.Call = b.Tool, Fingerprint(b.CallID)[:8]
	case event.ToolResult:
		line.Call, line.Failed, line.Changed = Fingerprint(b.CallID)[:8], b.Failed, len(b.Changed)
	case event.ChildStarted:
		line.Name = b.Name
	case event.ChildEnded:
		line.Name, line.Failed, line.Usage = b.Name, b.Outcome != event.Done, &b.Usage
	case event.TurnEnded:
		line.Name, line.Usage = string(b.Outcome), &b.Usage
	}
	if passage, ok := PassageOf(e.Body); ok {
		line.Bytes, line.SHA256 = len(passage.Text), Fingerprint(passage.Text)
	}
	_ = json.NewEncoder(l.file).Encode(line)
}

// Close closes the log.
func (l *Lifecycle) Close() error { return l.file.Close() }

// Fingerprint returns the SHA-256 of text in hex.
func Fingerprint(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:])
}
