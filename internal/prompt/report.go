package prompt

import (
	"io"
	"slices"
	"time"

	"belay/internal/event"
	"belay/internal/model"
	"belay/internal/session"
	"belay/internal/workspace"
)

// The stale check reads at most this much for one request, for at most this long.
const (
	staleBytes = 1 << 20
	staleTime  = 500 * time.Millisecond
)

// A Report describes one request by lengths and fingerprints, for an audit of
// what the model was shown. It holds no text.
type Report struct {
	Format      int             `json:"format"`
	Time        time.Time       `json:"time"`
	Session     string          `json:"session"`
	Model       string          `json:"model"`
	Millis      int64           `json:"ms"`
	Tokens      Size            `json:"tokens"`
	Tools       int             `json:"tools"`
	ToolsSHA256 string          `json:"toolsSha256"`
	Pinned      int             `json:"pinned"`
	Masked      int             `json:"masked"`
	Cut         int             `json:"cut"`
	Compacted   int64           `json:"compactedThrough"`
	Omitted     Omitted         `json:"omitted"`
	Messages    []MessageReport `json:"messages"`
	// Files are the reads that the request still holds. What searches and
	// commands showed of files is not attributed.
	Files []FileReport `json:"files"`
	// Unattributed counts the results that may hold such text.
	Unattributed int `json:"unattributed"`
}

// Omitted counts what the log has and a request does not.
type Omitted struct {
	// Messages were compacted away, and Summarized of those went into the summary.
	Messages   int `json:"messages"`
	Summarized int `json:"summarized"`
	// Reads are ranges of files, masked or compacted away.
	Reads int `json:"reads"`
}

// compactedAway reads the log once for each view.
func (v *view) compactedAway(s *session.Session) Omitted {
	if v.omitted != nil {
		return *v.omitted
	}
	v.omitted = &Omitted{}
	var compactions []event.Compacted
	for _, compacted := range session.All[event.Compacted](s) {
		compactions = append(compactions, compacted)
	}
	for e := range s.Events(event.UserMessage{}.Kind(), event.Context{}.Kind(), event.Reply{}.Kind(), event.ToolResult{}.Kind()) {
		by := slices.IndexFunc(compactions, func(c event.Compacted) bool { return e.Seq <= c.Through && !slices.Contains(c.Kept, e.Seq) })
		if by < 0 {
			continue
		}
		v.omitted.Messages++
		if !compactions[by].Dropped {
			v.omitted.Summarized++
		}
		if result, ok := e.Body.(event.ToolResult); ok {
			v.omitted.Reads += len(result.Reads)
		}
	}
	return *v.omitted
}

// A MessageReport describes one message.
type MessageReport struct {
	Role   model.Role `json:"role"`
	Bytes  int        `json:"bytes"`
	SHA256 string     `json:"sha256"`
}

// A FileReport describes one range of a file that the model was shown.
type FileReport struct {
	Path   string `json:"path,omitempty"`
	Offset int64  `json:"offset"`
	Length int64  `json:"length"`
	// Cut is set when the cap on results may have taken a part of the range.
	Cut bool `json:"cut,omitempty"`
	// Status is fresh, changed, missing_or_unreadable or unknown.
	Status string `json:"status,omitempty"`
}

// ReportOptions say how much a [Report] tells of files.
type ReportOptions struct {
	Paths bool
	// CheckIn, if set, is where each read is compared with the file as it is now.
	CheckIn *workspace.Workspace
}

// Report describes the plan. The planner must have an Observe function.
func (p Plan) Report(options ReportOptions) Report {
	r := Report{
		Format: 1, Time: time.Now().UTC(), Session: p.Request.CacheKey, Model: p.Model, Tokens: p.Size,
		Tools: len(p.Request.Tools), Pinned: p.Pinned, Masked: p.Stubs, Compacted: p.Summarized, Omitted: p.Omitted, Files: []FileReport{},
	}
	var schemas []byte
	for _, spec := range p.Request.Tools {
		schemas = append(append(schemas, spec.Name+spec.Description...), spec.Schema...)
	}
	r.ToolsSHA256 = session.Fingerprint(string(schemas))
	for _, m := range p.Request.Messages {
		r.Messages = append(r.Messages, MessageReport{m.Role, len(m.Text), session.Fingerprint(m.Text)})
	}
	check := staleCheck{options.CheckIn, staleBytes, time.Now().Add(staleTime)}
	for _, result := range p.Results {
		cut := session.WithoutOutputIDs(result.Text) != result.Text
		if cut {
			r.Cut++
		}
		if len(result.Reads) == 0 {
			r.Unattributed++
		}
		for _, span := range result.Reads {
			file := FileReport{Offset: span.Offset, Length: span.Length, Cut: cut, Status: check.status(span)}
			if options.Paths {
				file.Path = span.Path
			}
			r.Files = append(r.Files, file)
		}
	}
	return r
}

type staleCheck struct {
	ws       *workspace.Workspace
	bytes    int64
	deadline time.Time
}

func (c *staleCheck) status(span event.FileSpan) string {
	if c.ws == nil {
		return ""
	}
	if span.Length > c.bytes || time.Now().After(c.deadline) {
		return "unknown"
	}
	c.bytes -= span.Length
	file, _, err := c.ws.Open(span.Path)
	if err != nil {
		return "missing_or_unreadable"
	}
	defer file.Close()
	data, err := io.ReadAll(io.NewSectionReader(file, span.Offset, span.Length))
	switch {
	case err != nil:
		return "missing_or_unreadable"
	case session.Fingerprint(string(data)) != span.Sum:
		return "changed"
	}
	return "fresh"
}
