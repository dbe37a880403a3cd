package model

import (
	"errors"
	"fmt"
	"slices"
	"time"
)

// A Failure is a kind of error, told apart by what can be done about it.
type Failure string

// The kinds of failure.
const (
	// Transient covers the network, timeouts, cut streams, 408, 409, 429 and 5xx.
	Transient Failure = "temporarily unavailable"
	// Quota is spent credit or a spending limit: waiting does not help.
	Quota Failure = "out of quota"
	// Auth is a missing, wrong or insufficient key.
	Auth Failure = "key refused"
	// NotFound is an unknown model or URL.
	NotFound Failure = "not found"
	// Overflow is a request larger than the window.
	Overflow Failure = "request too large for the context window"
	// BadImage and BadReasoning may pass once images or replayed reasoning are left out.
	BadImage     Failure = "image refused"
	BadReasoning Failure = "replayed reasoning refused"
	// NoTools is a model or server without native tool calls.
	NoTools Failure = "tool calls not supported"
	// Invalid is any other refusal of the request.
	Invalid Failure = "request refused"
)

// An Error is a failed request.
type Error struct {
	Failure Failure
	// Status is the HTTP status, or 0 when there was none or it was 200.
	Status int
	// Detail is the provider's or the network's own message: short, and without the key.
	Detail string
	// RetryAfter is the wait that the provider asked for, or 0.
	RetryAfter time.Duration
	// Window is the real window in tokens, when an [Overflow] reported it.
	Window int
}

func (e *Error) Error() string {
	text := string(e.Failure)
	if e.Status != 0 {
		text += fmt.Sprintf(" (HTTP %d)", e.Status)
	}
	if e.Detail != "" {
		text += ": " + e.Detail
	}
	return text
}

// FailedWith reports whether err is an [*Error] of one of these kinds.
func FailedWith(err error, kinds ...Failure) bool {
	failure, ok := errors.AsType[*Error](err)
	return ok && slices.Contains(kinds, failure.Failure)
}
