package policy

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/tidwall/gjson"

	"belay/internal/disk"
	"belay/internal/printable"
)

const auditFormat = 1

// An Audit is the trail of a repository's checks, in one file a day.
type Audit struct {
	Dir string
	// Agent and Session say who is checked.
	Agent, Session string
	Mask           func(string) string
}

// An Entry is the checks on one call at one moment.
type Entry struct {
	Format    int       `json:"format"`
	Time      time.Time `json:"time"`
	Agent     string    `json:"agent"`
	Session   string    `json:"session"`
	Operation string    `json:"operation"`
	// Subject is the command or the file.
	Subject string `json:"subject,omitempty"`
	Verdict string `json:"verdict"`
	Report
}

func (a Audit) record(r Report, call Call) error {
	const longestSubject, mostObjections = 200, 100
	if r.Checked == nil {
		return nil
	}
	use := call.Uses[0]
	subject := cmp.Or(gjson.GetBytes(use.Input, "file_path").Str, gjson.GetBytes(use.Input, "command").Str)
	if filepath.IsAbs(subject) && use.Name != "Bash" {
		subject, _ = disk.Within(call.Root, subject)
	}
	e := Entry{auditFormat, time.Now().UTC(), a.Agent, a.Session, use.Name, printable.Excerpt(a.Mask(subject), longestSubject), r.Verdict(), r}
	e.Objections = slices.Clone(r.Objections[:min(len(r.Objections), mostObjections)])
	for i := range e.Objections {
		e.Objections[i].Reason = a.Mask(e.Objections[i].Reason)
	}
	line, _ := json.Marshal(e) // it holds nothing that JSON cannot
	if err := disk.Append(filepath.Join(a.Dir, e.Time.Format(time.DateOnly)+".jsonl"), append(line, '\n')); err != nil {
		return fmt.Errorf("write the policies' audit trail: %w", err)
	}
	return nil
}

// Read returns the latest entries, newest first. Given a slug it keeps to that
// policy's part of them, and with objected to those that were not simply allowed.
func (a Audit) Read(limit int, slug string, objected bool) (entries []Entry, err error) {
	days, err := os.ReadDir(a.Dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	// Looking for these spares decoding the lines that cannot be wanted.
	var marks []string
	if objected {
		marks = append(marks, `"objections"`)
	}
	if slug != "" {
		marks = append(marks, slug+`"`)
	}
	for _, day := range slices.Backward(days) {
		data, err := os.ReadFile(filepath.Join(a.Dir, day.Name()))
		if err != nil {
			return nil, err
		}
		for _, line := range slices.Backward(bytes.Split(data, []byte("\n"))) {
			if slices.ContainsFunc(marks, func(mark string) bool { return !bytes.Contains(line, []byte(mark)) }) {
				continue
			}
			var e Entry
			if json.Unmarshal(line, &e) != nil || slug != "" && !slices.Contains(e.Checked, slug) {
				continue
			}
			if slug != "" {
				e.keepTo(slug)
			}
			if !objected || e.Objections != nil {
				entries = append(entries, e)
			}
			if len(entries) >= limit {
				return entries, nil
			}
		}
	}
	return entries, err
}

func (e *Entry) keepTo(slug string) {
	all := e.Objections
	e.Checked, e.Objections = []string{slug}, nil
	for _, o := range all {
		if o.Policy == slug {
			e.Objections = append(e.Objections, o)
		}
	}
	e.Verdict = e.Report.Verdict()
}
