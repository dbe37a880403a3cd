// Package handoff ends a reply at its first complete tool call, for models that
// would go on to write calls that depend on results they have not seen.
package handoff

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"belay/internal/event"
	"belay/internal/model"
	"belay/internal/model/wire"
)

var errHandedOff = errors.New("the first call is complete")

// Wrap returns a model that cancels inner's generation once the first call has
// whole arguments with every required field, and replies with that call alone.
// Servers report usage last, so such a reply has only what was counted by then.
func Wrap(inner model.Model) model.Model { return early{inner} }

type early struct{ model.Model }

func (e early) Stream(ctx context.Context, req model.Request, sink event.Sink) (event.Reply, error) {
	generation, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	first := firstCall{tools: req.Tools}
	reply, err := e.Model.Stream(generation, req, func(body event.Body) {
		if first.complete {
			return
		}
		sink(body)
		if delta, ok := body.(event.CallDelta); ok && delta.Index == 0 && first.add(delta) {
			cancel(errHandedOff)
		}
	})
	if !first.complete || len(reply.Calls) == 0 || err != nil && !errors.Is(err, errHandedOff) {
		return reply, err
	}
	reply.Calls, reply.Stop = reply.Calls[:1], event.StopDone
	return reply, nil
}

// A firstCall follows the arguments of a reply's first call.
type firstCall struct {
	tools     []event.ToolSpec
	arguments strings.Builder
	scanner   wire.ObjectScanner
	complete  bool
}

func (f *firstCall) add(delta event.CallDelta) (complete bool) {
	f.arguments.WriteString(delta.Text)
	f.complete = f.scanner.Scan(delta.Text) >= 0 && f.satisfies(delta.Name)
	return f.complete
}

func (f *firstCall) satisfies(name string) bool {
	var given map[string]json.RawMessage
	if name == "" || json.Unmarshal([]byte(f.arguments.String()), &given) != nil {
		return false
	}
	var schema struct {
		Required []string `json:"required"`
	}
	if i := slices.IndexFunc(f.tools, func(t event.ToolSpec) bool { return t.Name == name }); i >= 0 {
		_ = json.Unmarshal(f.tools[i].Schema, &schema) // an unreadable schema requires nothing
	}
	return !slices.ContainsFunc(schema.Required, func(field string) bool { return given[field] == nil })
}
