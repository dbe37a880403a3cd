package hook

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"belay/internal/disk"
	"belay/internal/event"
	"belay/internal/plainjson"
	"belay/internal/proc"
)

const (
	// MaxText is the most of a hook's text that a model is told at once.
	MaxText = 10_000
	// maxOutput is the most that is read from each of a hook's streams.
	maxOutput = 10 << 20

	usualTimeout      = 10 * time.Minute
	usualEndTimeout   = 1500 * time.Millisecond
	longestEndTimeout = time.Minute
)

func (c command) timeout(e Event) time.Duration {
	chosen := time.Duration(min(max(c.TimeoutSeconds, 0), 86400) * float64(time.Second))
	if e == SessionEnd {
		return min(cmp.Or(chosen, usualEndTimeout), longestEndTimeout)
	}
	return cmp.Or(chosen, usualTimeout)
}

func (s *Set) spec(c command, in Input) proc.Spec {
	spec := proc.Spec{
		Argv: s.Script(c.Command), Dir: s.Root, Env: proc.Env{"CLAUDE_PROJECT_DIR=" + s.Root},
		Stdin: bytes.NewReader(append(plainjson.Raw(in), '\n')),
	}
	if c.Args != nil {
		spec.Argv = append([]string{c.Command}, c.Args...)
		for i, word := range spec.Argv {
			spec.Argv[i] = strings.ReplaceAll(word, "${CLAUDE_PROJECT_DIR}", s.Root)
		}
	}
	return spec
}

func (s *Set) run(ctx context.Context, c command, in Input) Verdict {
	if c.StatusMessage != "" {
		s.Notify(event.Notice{Text: c.StatusMessage})
	}
	limited, cancel := context.WithTimeoutCause(ctx, c.timeout(in.Event), fmt.Errorf("it took over %s", c.timeout(in.Event)))
	defer cancel()
	output, err := proc.Capture(limited, c.runner, s.spec(c, in), maxOutput)
	complaint := s.Bound(strings.TrimSpace(disk.Text(output.Stderr)))
	strict := s.Strict && (in.Event == PreToolUse || in.Event == UserPromptSubmit)
	var v Verdict
	switch {
	case err != nil:
	case output.Status == BlockStatus:
		v.Blocks = []string{cmp.Or(complaint, noReason)}
	case output.Status != 0 && strict:
		err = fmt.Errorf("it ended with status %d. %s", output.Status, complaint)
	case output.Status != 0:
		s.Notify(event.Warnf("the %s hook `%s` ended with status %d. %s", in.Event, c.Command, output.Status, complaint))
	case output.Truncated:
		err = fmt.Errorf("it printed over %d bytes", maxOutput)
	default:
		v, err = s.read(in.Event, strings.TrimSpace(disk.Text(output.Stdout)))
	}
	if err == nil {
		return v
	}
	// A guard that could not speak has not agreed.
	silent := fmt.Sprintf("%s hook `%s` gave no answer: %v", in.Event, c.Command, err)
	if ctx.Err() == nil && !errors.Is(err, proc.ErrClosed) {
		s.Notify(event.Warnf("the %s", silent))
	}
	if strict {
		return Verdict{Blocks: []string{"the " + silent}}
	}
	return Verdict{Doubts: []string{"The " + silent + "."}}
}

// read takes what a hook printed before it exited with 0.
func (s *Set) read(e Event, printed string) (Verdict, error) {
	if !strings.HasPrefix(printed, "{") || !json.Valid([]byte(printed)) {
		if e == SessionStart || e == UserPromptSubmit {
			return Verdict{Context: nonEmpty(s.Bound(printed))}, nil
		}
		return Verdict{}, nil
	}
	var output Output
	if err := json.Unmarshal([]byte(printed), &output); err != nil {
		return Verdict{}, fmt.Errorf("its JSON does not fit the contract (%w)", err)
	}
	if output.SystemMessage != "" {
		s.Notify(event.Notice{Text: s.Bound(output.SystemMessage)})
	}
	return output.verdict(e, s.Bound)
}
