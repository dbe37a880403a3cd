package client

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"

	"belay/internal/api"
)

// A Follower reads the events of one run, each once and in order, over as many connections as it takes.
type Follower struct {
	*Client
	Run string
	// After is the id of the last event that was received.
	After int64
	// See is given each event but the last, and Lost the first failure of each outage.
	See  func(api.Event)
	Lost func(error)
}

// Follow returns the event that ends the run. After an error it may be called again, and goes on.
func (f *Follower) Follow(ctx context.Context) (last api.Event, err error) {
	wait, told := backoff{patience: streamPatience}, false
	for {
		r, reached := get(runPath(f.Run)+"/events"), f.After
		r.header = http.Header{"Last-Event-Id": {strconv.FormatInt(f.After, 10)}}
		heard := false
		err := f.send(ctx, r, func(body io.Reader) (err error) {
			last, heard, err = f.read(body)
			return err
		})
		if heard || f.After > reached {
			wait.waited, told = 0, false
		}
		switch {
		case last.ID != 0:
			return last, nil
		case ctx.Err() != nil:
			return last, context.Cause(ctx)
		case !passing(err):
			return last, err
		case err != nil && wait.waited > 0 && !told:
			f.Lost(err)
			told = true
		}
		if !wait.next(ctx) {
			return last, cmp.Or(context.Cause(ctx), err, errors.New("the server keeps ending the stream"))
		}
	}
}

// read takes server-sent events up to the run's last, or to the end of the
// connection. heard is set by a keep-alive, which shows that the server is well.
func (f *Follower) read(body io.Reader) (last api.Event, heard bool, err error) {
	lines := bufio.NewScanner(body)
	lines.Buffer(nil, maxReply)
	var e api.Event
	for lines.Scan() {
		field, value, _ := strings.Cut(lines.Text(), ":")
		value = strings.TrimPrefix(value, " ")
		switch {
		case field == "id":
			e.ID, _ = strconv.ParseInt(value, 10, 64)
		case field == "event":
			e.Name = value
		case field == "data":
			e.Data = append(e.Data, value...)
		case lines.Text() != "":
			heard = heard || field == ""
		case e.ID > f.After+1:
			return last, false, fmt.Errorf("the stream skipped from event %d to %d", f.After, e.ID)
		case e.ID <= f.After:
			e = api.Event{}
		default:
			if progress, ok := e.Progress(); ok && progress.Status.Ended() {
				return e, heard, nil
			}
			f.See(e)
			f.After, e = e.ID, api.Event{}
		}
	}
	return last, heard, lines.Err()
}

// Record returns the record of a run that is known to have ended, which has
// the output that its last event cut short.
func (c *Client) Record(ctx context.Context, id string) (api.Run, error) {
	for wait := (backoff{patience: requestPatience}); ; {
		run, err := c.Run(ctx, id)
		if err == nil && run.Status.Ended() {
			return run, nil
		}
		if !passing(err) || !wait.next(ctx) {
			return run, cmp.Or(err, errors.New("its record does not say that it has ended"))
		}
	}
}
