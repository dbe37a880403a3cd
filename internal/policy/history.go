package policy

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"belay/internal/disk"
)

const historyFormat = "1"

// A History is what one session and its children have done while any policy was
// on. It is the same for belay and for other agents, whose transcripts differ.
// It is safe for concurrent use.
type History struct {
	// File is where it is kept. With none, it is only in memory.
	File string

	mu     sync.Mutex
	loaded bool
	deeds  []deed
}

// A deed is an operation that succeeded.
type deed struct {
	at     time.Time
	labels []string
	path   string
}

func (h *History) add(deeds ...deed) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.loaded || h.File == "" {
		h.deeds = append(h.deeds, deeds...)
	}
	if h.File == "" || len(deeds) == 0 {
		return nil
	}
	var lines []byte
	for _, d := range deeds {
		lines = fmt.Appendf(lines, "%s\t%d\t%q\t%q\n", historyFormat, d.at.UnixMicro(), strings.Join(d.labels, " "), d.path)
	}
	return disk.Append(h.File, lines)
}

// all returns the deeds, oldest first. The caller must not change them.
func (h *History) all() ([]deed, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.loaded || h.File == "" {
		return slices.Clip(h.deeds), nil
	}
	data, err := os.ReadFile(h.File)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	for line := range strings.SplitSeq(string(data), "\n") {
		fields := strings.Split(line, "\t")
		if len(fields) != 4 || fields[0] != historyFormat {
			continue // a crash tore it
		}
		micros, _ := strconv.ParseInt(fields[1], 10, 64)
		labels, _ := strconv.Unquote(fields[2])
		path, _ := strconv.Unquote(fields[3])
		h.deeds = append(h.deeds, deed{time.UnixMicro(micros), strings.Fields(labels), path})
	}
	h.loaded = true
	return slices.Clip(h.deeds), nil
}

// Busy reports whether the session did anything within the last moment. That is
// the only sign that another agent's calls came in one batch.
func (h *History) Busy() bool {
	const moment = 700 * time.Millisecond
	info, err := os.Stat(h.File)
	return err == nil && time.Since(info.ModTime()) < moment
}

func (o *operation) deeds() []deed {
	deeds, err := o.History.all()
	o.fail(err)
	return deeds
}

// latest returns the index of the last deed with any of the labels, or -1.
func latest(deeds []deed, labels []string) int {
	for i, d := range slices.Backward(deeds) {
		if overlap(d.labels, labels) {
			return i
		}
	}
	return -1
}

func (o *operation) pathsOf(label string) (paths []string) {
	for _, d := range o.deeds() {
		if slices.Contains(d.labels, label) {
			paths = append(paths, d.path)
		}
	}
	return paths
}
