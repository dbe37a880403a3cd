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
	return capture(ctx, r, spec, &head{limit: limit})
}

// Peek is [Capture], but ends the process when its output passes the limit. That counts as a success.
func Peek(ctx context.Context, r Runner, spec Spec, limit int) (Output, error) {
	running, stop := context.WithCancel(ctx)
	defer stop()
	out, err := capture(running, r, spec, &head{limit: limit, full: stop})
	if out.Truncated {
		out.Status, err = 0, context.Cause(ctx)
	}
	return out, err
}

func capture(ctx context.Context, r Runner, spec Spec, stdout *head) (Output, error) {
	stderr := &head{limit: stdout.limit}
	spec.Stdout, spec.Stderr = stdout, stderr
	status, err := Run(ctx, r, spec)
	return Output{Status: status, Stdout: stdout.kept, Stderr: stderr.kept, Truncated: stdout.cut}, err
}

// A head keeps the start of a stream.
type head struct {
	limit int
	kept  []byte
	cut   bool
	// full, if set, is called once something is cut.
	full func()
}

func (h *head) Write(p []byte) (int, error) {
	n := min(len(p), h.limit-len(h.kept))
	h.kept = append(h.kept, p[:n]...)
	if h.cut = h.cut || n < len(p); h.cut && h.full != nil {
		h.full()
	}
	return len(p), nil
}
