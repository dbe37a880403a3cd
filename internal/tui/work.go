package tui

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"belay/internal/event"
	"belay/internal/tui/editor"
	"belay/internal/tui/styled"
)

// work is what runs, and what waits for it.
type work struct {
	jobs []*job
	// turning is set while a job is in a turn.
	turning bool
	// steering is with the agent, for its next step. queued waits for the job's end.
	steering, queued []string

	ticks   int
	ticking bool
}

// A job is one command or message at work.
type job struct {
	cancel  context.CancelFunc
	started time.Time
	// exclusive jobs run one at a time.
	exclusive bool
}

func (w *work) busy() bool {
	return slices.ContainsFunc(w.jobs, func(j *job) bool { return j.exclusive })
}

func (w *work) waiting() (lines []styled.Line) {
	for i, text := range slices.Concat(w.steering, w.queued) {
		label := "  queued: "
		if i < len(w.steering) {
			label = "  next step: "
		}
		lines = append(lines, styled.New(styled.Faint, label).Add(styled.Italic, text))
	}
	if lines != nil {
		lines = append(lines, styled.New(styled.Faint, "  ↑ to edit"))
	}
	return lines
}

func (s *screen) open() {
	if s.Prompt != "" {
		s.work.queued = slices.Insert(s.work.queued, 0, s.Prompt)
	}
	s.start(true, func(ctx context.Context) error {
		if err := s.Open(ctx, s.console); err != nil {
			s.inbox.post(func() {
				s.leaving = true
				if !errors.Is(err, context.Canceled) {
					s.failure = err
				}
			})
		}
		return nil
	})
}

// send takes the draft. During a turn, a message steers it or waits for its end.
func (s *screen) send(steer bool) {
	text := strings.TrimRight(strings.TrimLeft(s.draft.Text(), "\n"), " \n")
	if strings.TrimSpace(text) == "" {
		return
	}
	s.setDraft("")
	s.remember(text)
	command, _, isCommand := s.command(text)
	switch a := s.console.Agent(); {
	case !s.work.busy() && a != nil, isCommand && command.Anytime && a != nil:
		s.perform(text)
	case steer && s.work.turning && !isCommand && !strings.HasPrefix(text, "!"):
		message, err := a.Host.Message(text)
		s.report(err)
		if err != nil {
			s.setDraft(text)
			return
		}
		a.Steer(message)
		s.work.steering = append(s.work.steering, text)
	default:
		s.work.queued = append(s.work.queued, text)
	}
}

func (s *screen) remember(text string) {
	s.history.Add(text)
	if a := s.console.Agent(); a != nil {
		s.spawn(func() { _ = editor.Save(historyPath(a.Dir), a.Masker.Mask(text)) }) // not worth a warning each time
	}
}

func historyPath(projectDir string) string { return filepath.Join(projectDir, "history.jsonl") }

func (s *screen) perform(text string) {
	if !s.Plain {
		s.transcript.Said(text)
	}
	command, arguments, _ := s.command(text)
	s.start(!command.Anytime, func(ctx context.Context) error { return command.Run(ctx, s.console, arguments) })
}

// aside runs something beside whatever else does.
func (s *screen) aside(run func(context.Context) error) { s.start(false, run) }

func (s *screen) start(exclusive bool, run func(context.Context) error) {
	ctx, cancel := context.WithCancel(s.ctx)
	j := &job{cancel: cancel, started: time.Now(), exclusive: exclusive}
	s.work.jobs = append(s.work.jobs, j)
	s.spawn(func() {
		defer cancel()
		err := run(ctx)
		interrupted := ctx.Err() != nil
		s.console.finishLine()
		s.console.refreshStatus(s.ctx, exclusive)
		s.inbox.post(func() { s.finish(j, err, interrupted) })
	})
}

// spawn hands a panic to the screen's goroutine, where the terminal is restored.
func (s *screen) spawn(run func()) {
	s.workers.Go(func() {
		defer func() {
			if cause := recover(); cause != nil {
				report := fmt.Sprintf("%v\n\n%s", cause, debug.Stack())
				s.inbox.post(func() { panic(report) })
			}
		}()
		run()
	})
}

func (s *screen) finish(j *job, err error, interrupted bool) {
	s.work.jobs = slices.DeleteFunc(s.work.jobs, func(other *job) bool { return other == j })
	s.report(err)
	if !j.exclusive || s.leaving {
		return
	}
	s.withdrawSteering()
	if interrupted && !s.Plain {
		s.takeBack()
	}
	for len(s.work.queued) > 0 && !s.work.busy() {
		text := s.work.queued[0]
		s.work.queued = s.work.queued[1:]
		s.perform(text)
	}
	if !s.work.busy() && !interrupted {
		s.notify("belay has finished")
	}
}

func (s *screen) report(err error) {
	if err != nil && err.Error() != "" && !errors.Is(err, context.Canceled) {
		s.transcript.Add(event.Warnf("%v", err))
	}
}

// interrupt cancels the newest job, and reports whether there was one.
func (s *screen) interrupt() bool {
	if len(s.work.jobs) > 0 {
		s.work.jobs[len(s.work.jobs)-1].cancel()
	}
	return len(s.work.jobs) > 0
}

// withdrawSteering queues the messages that the model has not been given.
func (s *screen) withdrawSteering() {
	if len(s.work.steering) > 0 {
		given := max(len(s.work.steering)-len(s.console.Agent().TakeSteering()), 0)
		s.work.steering, s.work.queued = s.work.steering[:given], slices.Concat(s.work.steering[given:], s.work.queued)
	}
}

// takeBack moves all that waits into the draft.
func (s *screen) takeBack() {
	s.withdrawSteering()
	if len(s.work.queued) > 0 {
		s.setDraft(strings.TrimSuffix(strings.Join(append(s.work.queued, s.draft.Text()), "\n"), "\n"))
		s.work.queued = nil
	}
}
