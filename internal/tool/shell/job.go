package shell

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"belay/internal/proc"
	"belay/internal/tool"
)

// JobStarted opens the result of a command that goes on in the background.
const JobStarted = "Started job"

const (
	maxRunningJobs = 32
	// outputPoll is how often a wait looks for its text.
	outputPoll = 20 * time.Millisecond
)

var errAsked = errors.New("as asked")

// A Job is a background command as people see it.
type Job struct {
	ID      int       `json:"id"`
	Command string    `json:"command"`
	Started time.Time `json:"started"`
	Running bool      `json:"running"`
	// State is "running", or how the job ended.
	State string `json:"state"`
}

func (j Job) String() string { return fmt.Sprintf("job %d, %s: %s", j.ID, j.State, j.Command) }

type job struct {
	*run
	id      int
	command string
	started time.Time
	ended   chan struct{}
	outcome Outcome // set before ended is closed
}

func (s *Shell) startJob(ctx context.Context, call tool.Call, c Command) (tool.Result, error) {
	if running := slices.DeleteFunc(s.Jobs(), func(j Job) bool { return !j.Running }); len(running) >= maxRunningJobs {
		return tool.Result{}, fmt.Errorf("%d jobs are running already; end one with stop_job", len(running))
	}
	j := &job{command: c.Script, started: time.Now(), ended: make(chan struct{})}
	// A job outlives its call, and with it the call's display.
	call.Live, c.Script = nil, s.interpreter.linger+c.Script
	ended, err := s.options.Job(ctx)
	if err != nil {
		return tool.Result{}, err
	}
	if j.run, err = s.start(context.WithoutCancel(ctx), call, c); err != nil {
		ended()
		return tool.Result{}, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.jobs = append(s.jobs, j)
	j.id = len(s.jobs)
	go func() {
		j.outcome = j.wait()
		ended()
		close(j.ended)
	}()
	return tool.Textf(JobStarted+` %d. Through use_tool: read_job, wait_job or stop_job with {"id":%[1]d}; wait_job also takes "until":"text".`, j.id), nil
}

// Jobs returns every job, oldest first.
func (s *Shell) Jobs() []Job {
	var jobs []Job
	for _, j := range s.allJobs() {
		view := Job{ID: j.id, Command: s.options.Masker.Mask(j.command), Started: j.started, Running: j.running(), State: "running"}
		if !view.Running {
			view.State = j.outcome.ending()
		}
		jobs = append(jobs, view)
	}
	return jobs
}

// Stop ends a job and its descendants.
func (s *Shell) Stop(id int) error {
	j, err := s.job(id)
	if err != nil {
		return err
	}
	j.stop(errAsked)
	<-j.ended
	return nil
}

// Close ends every job.
func (s *Shell) Close() error {
	jobs := s.allJobs()
	for _, j := range jobs {
		j.stop(proc.ErrClosed)
	}
	for _, j := range jobs {
		<-j.ended
		j.output.take() // This closes its stored copy.
	}
	return nil
}

func (s *Shell) allJobs() []*job {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.jobs)
}

func (s *Shell) job(id int) (*job, error) {
	jobs := s.allJobs()
	if id < 1 || id > len(jobs) {
		return nil, fmt.Errorf("there is no job %d; jobs end when belay exits, and list_jobs shows this run's", id)
	}
	return jobs[id-1], nil
}

func (j *job) running() bool {
	select {
	case <-j.ended:
		return false
	default:
		return true
	}
}

// await returns when the job ends, prints until (if not empty), or ctx ends.
func (j *job) await(ctx context.Context, until string) {
	var poll <-chan time.Time
	if until != "" {
		poll = time.Tick(outputPoll)
	}
	for until == "" || !j.output.shows(until) {
		select {
		case <-j.ended:
			return
		case <-ctx.Done():
			return
		case <-poll:
		}
	}
}

// report returns the unread output and the job's state.
func (j *job) report() tool.Result {
	if j.running() {
		return tool.Result{Text: annotate(j.output.take(), fmt.Sprintf("job %d is running", j.id))}
	}
	o := j.collect(j.outcome)
	text := annotate(o.Output, fmt.Sprintf("job %d ended, %s", j.id, o.ending()))
	return tool.Result{Text: annotate(text, o.Notes...), Failed: o.Failed() && !errors.Is(o.Stopped, errAsked)}
}
