// Package demo has a small project with a failing test, and a scripted model
// that fixes it for those who have no real one yet.
package demo

import (
	"context"
	_ "embed"
	"os"

	"golang.org/x/tools/txtar"

	"belay/internal/event"
	"belay/internal/model"
)

//go:embed sample.txtar
var sample []byte

const (
	// Task is what the agent is asked.
	Task = "The test in this project fails. Find the bug, fix it, and run the test again."
	// Check is the command that passes once the bug is fixed.
	Check = "sh test.sh"
)

// Create writes the sample project into an empty folder.
func Create(dir string) error {
	files, err := txtar.FS(txtar.Parse(sample))
	if err != nil {
		return err
	}
	return os.CopyFS(dir, files)
}

// Scripted plays fixed replies. It does not think, and reads no result.
type Scripted struct{}

// Info names the script plainly as one.
func (Scripted) Info(context.Context) model.Info {
	return model.Info{Provider: "demo", Model: "scripted", Window: 100_000, Price: &model.Price{}}
}

// Stream gives the reply that follows those already in the request.
func (s Scripted) Stream(ctx context.Context, req model.Request, _ event.Sink) (event.Reply, error) {
	script := []event.Reply{
		step("First, the failure.", "1", "run_shell", `{"command":"`+Check+`"}`),
		step("The mean is too low, so the sum must be.", "2", "read_file", `{"path":"stats.sh"}`),
		step("Each value replaces the sum, and should be added to it.", "3", "replace_in_file", `{"path":"stats.sh","old_string":"sum=$value","new_string":"sum=$((sum + value))"}`),
		step("Now the test again.", "4", "run_shell", `{"command":"`+Check+`"}`),
		{Text: "mean kept only the last value. It now adds them all up."},
	}
	for _, message := range req.Messages {
		if message.Role == model.Assistant && len(script) > 1 {
			script = script[1:]
		}
	}
	reply, info := script[0], s.Info(ctx)
	reply.Provider, reply.Model, reply.Stop = info.Provider, info.Model, event.StopDone
	return reply, nil
}

func step(text, id, tool, arguments string) event.Reply {
	return event.Reply{Text: text, Calls: []event.Call{{ID: id, Name: tool, Arguments: arguments}}}
}
