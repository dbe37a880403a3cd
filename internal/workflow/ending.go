package workflow

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"belay/internal/event"
	"belay/internal/printable"
	"belay/internal/session"
)

// The conclusions that decide whether a run has succeeded. Any other is only a workflow's own word.
const (
	blocked    = "blocked"
	unresolved = "unresolved"
	recovered  = "recovered"
)

func isAdverse(conclusion string) bool { return conclusion == blocked || conclusion == unresolved }

func reachedEnd(status event.ExecutionStatus) bool {
	return status == event.RunFinished || status == event.RunIncomplete
}

// Succeeded reports whether the run reached its end, and neither its conclusion nor a dropped step counts against it.
func (s Summary) Succeeded() bool {
	return s.Status == event.RunFinished && !isAdverse(s.Conclusion) || s.Conclusion == recovered
}

// end says how an attempt went, given the error that its phases ended with.
func (r *run) end(ctx context.Context, err error) event.WorkflowEnded {
	end := event.WorkflowEnded{Status: event.RunFinished, Usage: r.usage}
	stop, isHalt := errors.AsType[halted](err)
	switch {
	case err != nil && ctx.Err() != nil:
		end.Status, end.Reason = event.RunAborted, context.Cause(ctx).Error()
	case isHalt:
		end.Status, end.Reason = stop.status, stop.reason
	case err != nil:
		end.Status, end.Reason = event.RunFailed, err.Error()
	case r.objection() != "":
		end.Status, end.Reason = event.RunIncomplete, r.objection()
	case r.dropped > 0:
		end.Status, end.Reason = event.RunIncomplete, fmt.Sprintf("%d step(s) were dropped", r.dropped)
	}
	if reachedEnd(end.Status) {
		end.Conclusion, end.Return = r.conclusion(), r.returnValue()
		end.Report = parseTemplate(r.Report).render(r.scope, selection.readable)
	}
	if isAdverse(end.Conclusion) {
		end.Reason = strings.TrimSuffix("the workflow ended "+end.Conclusion+"; "+end.Reason, "; ")
	}
	return session.Masked(r.journal, end)
}

func (r *run) returnValue() json.RawMessage {
	if r.Return != "" {
		return parseTemplate(r.Return).value(r.scope).json()
	}
	return r.scope.lookUp(r.Phases[len(r.Phases)-1].own()).json()
}

// conclusion is unresolved where the step that should have drawn it gave nothing.
func (r *run) conclusion() string {
	if r.Conclusion == "" {
		return ""
	}
	drawn := parseTemplate(r.Conclusion).value(r.scope)
	if !drawn.truthy() {
		return unresolved
	}
	return strings.ToLower(printable.Excerpt(drawn.text(), 40))
}
