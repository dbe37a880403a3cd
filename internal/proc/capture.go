package proc

import "context"

// Output is what a finished process wrote.
type Output struct {
	Status         int
	Stdout, Stderr []byte
	// Truncated is set when Stdout is only the start of what was written.
	Truncated bool
}

// Capture runs a process and keeps the first limit bytes of each of its
// outputs. What was written before an error is returned with it.
func Capture(ctx context.Context, r Runner, spec Spec, limit int) (Output, error) {
	stdout, stderr := &head{limit: limit}, &head{limit: limit}
	spec.Stdout, spec.Stderr = stdout, stderr
	status, err := Run(ctx, r, spec)
	return Output{Status: status, Stdout: stdout.kept, Stderr: stderr.kept, Truncated: stdout.cut}, err
}

// A head keeps the start of a stream.
type head struct {
	limit int
	kept  []byte
	cut   bool
}

func (h *head) Write(p []byte) (int, error) {
	n := min(len(p), h.limit-len(h.kept))
	h.kept = append(h.kept, p[:n]...)
	h.cut = h.cut || n < len(p)
	return len(p), nil
}
