package workflow

import (
	"cmp"
	"context"
	_ "embed"
	"slices"
	"strings"
	"sync"
	"time"

	"belay/internal/event"
	"belay/internal/model"
	"belay/internal/printable"
)

//go:embed narrate.md
var narratorPrompt string

// The bounds of one request for a caption.
const (
	captionTimeout = 2 * time.Second
	captionTokens  = 40
	captionInput   = 500
)

// captionPurpose marks what captions cost. No step's usage holds that.
const captionPurpose = "action caption"

// A narrator tells the journal's watchers what each step is doing: at once in
// plain words, and then in a model's, if there is one and it answers in time.
type narrator struct {
	model model.Model
	emit  event.Sink
	wake  chan struct{}

	mu sync.Mutex
	// queue holds each voice with a call that has no caption yet, once.
	queue []*voice
	spent event.Usage
}

// A voice is the narration of one step. The narrator's lock guards it.
type voice struct {
	event.StepProgress
	call event.ToolStarted
}

// follow returns the subscriber for one step's session.
func (n *narrator) follow(step string) func(event.Event) {
	v := &voice{StepProgress: event.StepProgress{ID: step}}
	return func(e event.Event) {
		call, calls := e.Body.(event.ToolStarted)
		retry, retries := e.Body.(event.Retrying)
		usage := event.UsageOf(e.Body)
		if !calls && !retries && usage == (event.Usage{}) {
			return
		}
		n.mu.Lock()
		defer n.mu.Unlock()
		v.Usage = v.Usage.Add(usage)
		if calls {
			v.call, v.Action = call, plainAction(call)
			n.enqueue(v)
		} else if retries {
			v.Action = printable.Excerpt(retry.String(), 160)
		}
		n.emit(v.StepProgress)
	}
}

func (n *narrator) enqueue(v *voice) {
	if n.model == nil || slices.Contains(n.queue, v) {
		return
	}
	n.queue = append(n.queue, v)
	select {
	case n.wake <- struct{}{}:
	default:
	}
}

func plainAction(call event.ToolStarted) string {
	verb := map[string]string{
		"read_file": "Reading", "search_files": "Searching for", "list_files": "Listing", "run_shell": "Running",
		"write_file": "Writing", "replace_in_file": "Editing", "multi_edit": "Editing", "apply_patch": "Editing",
		"submit_result": "Submitting its result",
	}[call.Tool]
	return printable.Excerpt(cmp.Or(verb, "Using "+call.Tool)+" "+call.Summary, 80)
}

// serve asks for one caption at a time, until ctx ends.
func (n *narrator) serve(ctx context.Context) {
	for ctx.Err() == nil {
		if v, call := n.next(); v != nil {
			n.caption(ctx, v, call)
			continue
		}
		select {
		case <-n.wake:
		case <-ctx.Done():
		}
	}
}

func (n *narrator) next() (v *voice, call event.ToolStarted) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if len(n.queue) == 0 {
		return nil, call
	}
	v, n.queue = n.queue[0], n.queue[1:]
	return v, v.call
}

// caption keeps the plain words after any failure, and when the step has moved on.
func (n *narrator) caption(ctx context.Context, v *voice, call event.ToolStarted) {
	ctx, cancel := context.WithTimeout(ctx, captionTimeout)
	defer cancel()
	reply, err := n.model.Stream(ctx, model.Request{
		Prefix: event.Prefix{System: narratorPrompt}, Effort: "off", Controls: model.Controls{MaxOutput: captionTokens},
		Messages: []*model.Message{{Role: model.User, Text: printable.Excerpt(call.Tool+" "+call.Summary, captionInput)}},
	}, func(body event.Body) {
		if _, retries := body.(event.Retrying); retries {
			cancel()
		}
	})
	n.mu.Lock()
	defer n.mu.Unlock()
	if reply.Usage != (event.Usage{}) {
		n.spent = n.spent.Add(reply.Usage)
		n.emit(event.Spent{Purpose: captionPurpose, Usage: reply.Usage})
	}
	if err == nil && v.call == call && strings.TrimSpace(reply.Text) != "" && !reply.Placeholder {
		v.Action = printable.Excerpt(reply.Text, 80)
		n.emit(v.StepProgress)
	}
}
