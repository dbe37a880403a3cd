package trace

import (
	"context"
	"encoding/json"
	"os"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	sdk "go.opentelemetry.io/otel/sdk/trace"

	"belay/internal/disk"
)

const lineVersion = 1

// A line is one span in a trace file.
type line struct {
	Version    int                   `json:"version"`
	TraceID    string                `json:"traceId"`
	SpanID     string                `json:"spanId"`
	ParentID   string                `json:"parentSpanId,omitempty"`
	Name       string                `json:"name"`
	Kind       string                `json:"kind"`
	Start      time.Time             `json:"start"`
	End        time.Time             `json:"end"`
	Failed     bool                  `json:"failed,omitempty"`
	Attributes map[attribute.Key]any `json:"attributes"`
}

// A fileExporter appends each line in one write, so several processes can share a file.
type fileExporter struct{ file *os.File }

func openFile(path string) (fileExporter, error) {
	file, err := disk.OpenLog(path)
	return fileExporter{file}, err
}

func (f fileExporter) ExportSpans(_ context.Context, spans []sdk.ReadOnlySpan) error {
	for _, span := range spans {
		l := line{
			Version: lineVersion, TraceID: span.SpanContext().TraceID().String(), SpanID: span.SpanContext().SpanID().String(),
			Name: span.Name(), Kind: span.SpanKind().String(), Start: span.StartTime().UTC(), End: span.EndTime().UTC(),
			Failed: span.Status().Code == codes.Error, Attributes: map[attribute.Key]any{},
		}
		if span.Parent().IsValid() {
			l.ParentID = span.Parent().SpanID().String()
		}
		for _, a := range span.Attributes() {
			l.Attributes[a.Key] = a.Value.AsInterface()
		}
		if err := json.NewEncoder(f.file).Encode(l); err != nil {
			return err
		}
	}
	return nil
}

func (f fileExporter) Shutdown(context.Context) error { return f.file.Close() }
