package session

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"belay/internal/disk"
)

// maxStoredOutput is the most bytes of one output that are kept on disk.
const maxStoredOutput = 16 << 20

// Outputs stores texts that are too long to show the model whole, each under
// an id that it can page through.
type Outputs struct{ Dir string }

// New returns a writer whose Text has at most about limit bytes. What is
// written to it must already be masked.
func (o *Outputs) New(limit int) *Output { return &Output{store: o, limit: limit} }

// Bound returns text itself if it fits in limit, else as [Output.Text] does.
func (o *Outputs) Bound(text string, limit int) string {
	out := o.New(limit)
	_, _ = out.Write([]byte(text))
	return out.Text()
}

// Put stores a masked text, and returns its id.
func (o *Outputs) Put(text string) (string, error) {
	id := newOutputID()
	return id, disk.WriteFile(filepath.Join(o.Dir, id), []byte(text))
}

func newOutputID() string { return "out-" + strings.ToLower(rand.Text()[:8]) }

// Read returns a stored output.
func (o *Outputs) Read(id string) ([]byte, error) {
	data, err := fs.ReadFile(os.DirFS(o.Dir), id)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrInvalid) {
		return nil, fmt.Errorf("there is no stored output %q", id)
	}
	return data, err
}

// An Output keeps the head and tail of what is written to it in memory, and
// the whole on disk once it outgrows its limit. It is safe for concurrent use.
type Output struct {
	store *Outputs
	limit int

	mu         sync.Mutex
	head, tail []byte
	size       int64
	id         string
	file       *os.File
	stored     int64
}

// ID returns the id of the stored copy, or "" when there is none.
func (o *Output) ID() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.stored == 0 {
		return ""
	}
	return o.id
}

// Write never fails: a full disk costs the stored copy, not the command.
func (o *Output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.id == "" && len(o.head)+len(p) > o.limit {
		o.spill()
	}
	o.size += int64(len(p))
	o.head = append(o.head, p[:min(len(p), o.limit-len(o.head))]...)
	if o.id != "" {
		o.save(p)
		o.tail = append(o.tail, p[max(0, len(p)-o.limit):]...)
		if len(o.tail) > 2*o.limit {
			o.tail = append(o.tail[:0], o.tail[len(o.tail)-o.limit:]...)
		}
	}
	return len(p), nil
}

func (o *Output) spill() {
	o.id, o.tail = newOutputID(), bytes.Clone(o.head)
	if os.MkdirAll(o.store.Dir, disk.DirMode) == nil {
		o.file, _ = os.OpenFile(filepath.Join(o.store.Dir, o.id), os.O_WRONLY|os.O_CREATE|os.O_EXCL, disk.FileMode)
	}
	o.save(o.head)
}

func (o *Output) save(p []byte) {
	if o.file == nil {
		return
	}
	n, err := o.file.Write(p[:min(int64(len(p)), maxStoredOutput-o.stored)])
	if o.stored += int64(n); err != nil || o.stored == maxStoredOutput {
		o.closeFile()
	}
}

func (o *Output) closeFile() {
	if o.file != nil {
		_ = o.file.Close()
		o.file = nil
	}
}

// Text ends the output and returns it as valid UTF-8: whole if it fits, else
// its head and tail around a note of the cut and of how to read the rest.
func (o *Output) Text() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.closeFile()
	if o.id == "" {
		return strings.ToValidUTF8(string(o.head), "\uFFFD")
	}
	head, tail := o.head[:o.limit/3], o.tail[max(0, len(o.tail)-o.limit*2/3):]
	// Cut at line ends, unless that would give up most of a side.
	if end := bytes.LastIndexByte(head, '\n'); end > len(head)/2 {
		head = head[:end]
	}
	if start := bytes.IndexByte(tail, '\n'); start < len(tail)/2 {
		tail = tail[start+1:]
	}
	note := fmt.Sprintf("%d of %d bytes cut here", o.size-int64(len(head)+len(tail)), o.size)
	if o.stored > 0 {
		note += fmt.Sprintf(`; read them with read_output {"id":%q,"offset":%d}`, o.id, len(head))
	}
	if o.stored < o.size {
		note += fmt.Sprintf("; only the first %d are stored", o.stored)
	}
	return strings.ToValidUTF8(fmt.Sprintf("%s\n[%s]\n%s", head, note, tail), "\uFFFD")
}

var outputID = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`"id":"out-\w+"`) })

// WithoutOutputIDs removes what differs between two cuts of the same output.
func WithoutOutputIDs(text string) string { return outputID().ReplaceAllString(text, "") }
