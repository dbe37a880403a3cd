package app

import (
	"net/url"
	"path/filepath"
	"strings"

	"belay/internal/event"
	"belay/internal/trace"
)

// wireTrace follows the session whenever tracing is on. A trace that cannot be written stops no work.
func (a *Agent) wireTrace() error {
	if a.child != nil {
		a.Session.Subscribe(a.child.parent.trace)
		return nil
	}
	a.Session.Subscribe(a.trace)
	a.onClose(func() error {
		if err := a.SetTracing(false); err != nil {
			a.Session.Emit(event.Warnf("the trace is incomplete: %v", err))
		}
		return nil
	})
	// A collector's address alone is no consent: it may be set for the user's own programs.
	if a.Settings.Trace || a.Host.Env.Get("BELAY_TRACE_LOG") != "" {
		if err := a.SetTracing(true); err != nil {
			a.Session.Emit(event.Warnf("nothing is traced: %v", err))
		}
	}
	return nil
}

// trace takes an event of this agent's session, or of a child's.
func (a *Agent) trace(e event.Event) {
	if tracer := a.tracer.Load(); tracer != nil {
		tracer.Observe(e)
	}
}

// SetTracing switches tracing on or off, at any time. Switching off sends what is left.
func (a *Agent) SetTracing(on bool) error {
	if on == a.Tracing() {
		return nil
	}
	var next *trace.Tracer
	if on {
		var err error
		options := trace.Options{File: a.traceFile(), Env: a.Host.Env, Version: a.Host.Version, Transport: a.Router.Transport}
		if next, err = trace.New(options); err != nil {
			return err
		}
	}
	if previous := a.tracer.Swap(next); previous != nil {
		return previous.Close()
	}
	return nil
}

// Tracing reports whether spans are being recorded.
func (a *Agent) Tracing() bool { return a.tracer.Load() != nil }

// TraceTarget says where spans go while tracing is on.
func (a *Agent) TraceTarget() string {
	var targets []string
	if file := a.traceFile(); file != "" {
		targets = append(targets, file)
	}
	if collector, err := url.Parse(trace.Collector(a.Host.Env)); err == nil && collector.Host != "" {
		targets = append(targets, collector.Host)
	}
	return strings.Join(targets, " and ")
}

func (a *Agent) traceFile() string {
	switch named := a.Host.Env.Get("BELAY_TRACE_LOG"); {
	case named != "":
		return a.Host.Abs(named)
	case trace.Collector(a.Host.Env) != "":
		return ""
	}
	return filepath.Join(a.Dir, "trace.jsonl")
}
