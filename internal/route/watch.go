package route

import (
	"context"
	"errors"
	"fmt"
	"math"
	"sync/atomic"
	"time"

	"belay/internal/event"
	"belay/internal/model"
)

// never is the timeout that is switched off.
const never = time.Duration(math.MaxInt64)

var errSilent = errors.New("the model fell silent")

// watched gives up on a model that takes too long to begin, or that falls
// silent once it has begun.
type watched struct {
	model.Model
	firstToken, idle time.Duration
}

func (w watched) Stream(ctx context.Context, req model.Request, sink event.Sink) (event.Reply, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	timer := time.AfterFunc(w.firstToken, func() { cancel(errSilent) })
	defer timer.Stop()
	var begun atomic.Bool
	reply, err := w.Model.Stream(ctx, req, func(b event.Body) {
		begun.Store(true)
		timer.Stop() // a slow reader is not the model's silence
		sink(b)
		timer.Reset(w.idle)
	})
	if err == nil || !errors.Is(context.Cause(ctx), errSilent) {
		return reply, err
	}
	detail := fmt.Sprintf("no first token in %s (fallback.requestTimeoutMs)", w.firstToken)
	if begun.Load() {
		detail = fmt.Sprintf("the reply stalled for %s (fallback.idleTimeoutMs)", w.idle)
	}
	return reply, &model.Error{Failure: model.Transient, Detail: detail}
}
