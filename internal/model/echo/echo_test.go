package echo

import (
	"testing"

	"belay/internal/event"
	"belay/internal/model"
)

func TestItSaysWhatItIsAndRepeatsTheUser(t *testing.T) {
	req := model.Request{Messages: []*model.Message{{Role: model.User, Text: "old"}, {Role: model.User, Text: "new"}, {Role: model.Tool, Text: "result"}}}
	streamed := ""
	reply, err := New().Stream(t.Context(), req, func(b event.Body) { streamed += b.(event.TextDelta).Text })
	if err != nil || reply.Text != label+"\nnew" || streamed != reply.Text || reply.Stop != event.StopDone {
		t.Errorf("got %+v, streamed %q, %v", reply, streamed, err)
	}
}
