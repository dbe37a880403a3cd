package recall

import (
	"context"
	"fmt"
	"strings"

	"belay/internal/event"
	"belay/internal/printable"
	"belay/internal/session"
	"belay/internal/tool"
)

const (
	canvasSteps    = 10
	summaryLetters = 240
)

// Step returns the entry that puts a stored output on a session's canvas.
func Step(output, summary string) event.Offloaded {
	return event.Offloaded{Output: output, Summary: printable.Excerpt(summary, summaryLetters)}
}

// Canvas returns the latest steps of the session's working context, the newest first, or "".
func Canvas(s *session.Session) string {
	var steps []string
	for _, step := range session.All[event.Offloaded](s) {
		steps = append([]string{fmt.Sprintf("%s: %s", step.Output, step.Summary)}, steps[:min(len(steps), canvasSteps-1)]...)
	}
	if steps == nil {
		return ""
	}
	return "Working context; read_output gives a step in full:\n" + strings.Join(steps, "\n")
}

type offloadArgs struct {
	Summary string `json:"summary" jsonschema:"one line, which stays in view"`
	Text    string `json:"text"`
}

// CanvasTools returns the tools of one session's working context.
func CanvasTools(s *session.Session, mask event.Masker) []tool.Tool {
	return tool.Unlisted(
		tool.Simple("memory_working_offload", "Put findings aside in working memory, where they outlast compaction.", 0,
			func(_ context.Context, _ tool.Call, args offloadArgs) (tool.Result, error) {
				id, err := s.Outputs.Put(mask(args.Text))
				if err == nil {
					_, err = s.Record(Step(id, mask(args.Summary)))
				}
				if err != nil {
					return tool.Result{}, err
				}
				return tool.Textf("Stored as %s, for read_output.", id), nil
			}),
		reader("memory_working_context", "List what this session has put aside in working memory.", func(context.Context, struct{}) (string, error) {
			return Canvas(s), nil
		}),
	)
}
