package hook

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"belay/internal/config"
	"belay/internal/event"
	"belay/internal/proc"
)

// Options are what the hooks of a [Set] have in common.
type Options struct {
	// Root is the workspace, where hooks start.
	Root string
	// Script returns the arguments that run shell text.
	Script func(text string) []string
	// Describe fills in the fields that every input has.
	Describe func(*Input)
	// Bound makes a hook's text fit to be told to a model.
	Bound  func(text string) string
	Notify event.Sink
	// Strict has a hook that fails refuse the call or the message, since whoever
	// would be asked, or could make it fail, is not the one whose guard it is.
	Strict bool
}

// A Set holds the hooks of one session. Once they are added, it is safe for concurrent use.
type Set struct {
	Options
	commands map[Event][]command
}

type command struct {
	config.Hook
	matches matcher
	runner  proc.Runner
}

// Add has an event run a group of hooks, each through the runner that is picked for it.
func (s *Set) Add(e Event, group config.HookGroup, pick func(config.Hook) proc.Runner) error {
	matches, err := compileMatcher(group.Matcher)
	if err != nil {
		return fmt.Errorf("%s: %w", e, err)
	}
	if s.commands == nil {
		s.commands = map[Event][]command{}
	}
	for _, h := range group.Hooks {
		switch {
		case h.Type != "" && !strings.EqualFold(h.Type, "command"):
			s.Notify(event.Warnf("a %s hook of type %.40q is left out: belay runs only commands", e, h.Type))
		case strings.TrimSpace(h.Command) == "":
			return fmt.Errorf(`%s: a hook has no "command"`, e)
		default:
			s.commands[e] = append(s.commands[e], command{h, matches, pick(h)})
		}
	}
	return nil
}

// EventNamed finds an event in any letter case.
func EventNamed(name string) (Event, bool) {
	events := Events()
	if i := slices.IndexFunc(events, func(e Event) bool { return strings.EqualFold(string(e), name) }); i >= 0 {
		return events[i], true
	}
	return "", false
}

// Has reports whether any hook is for an event.
func (s *Set) Has(e Event) bool { return len(s.commands[e]) > 0 }

// Fire runs the hooks that match an input, all at once, and combines what they say.
func (s *Set) Fire(ctx context.Context, in Input) Verdict { return s.fire(ctx, in, "") }

// FireTool is Fire for each use of a call. output is what the call gave, if it has run.
func (s *Set) FireTool(ctx context.Context, e Event, id string, call Call, output string) (all Verdict) {
	allowed := true
	for _, use := range call.Uses() {
		in := Input{Event: e, ToolName: use.Name, ToolInput: use.Input, ToolUseID: id}
		switch e {
		case PostToolUse:
			in.ToolResponse = use.Response(output)
		case PostToolUseFailure:
			in.Error = output
		}
		v := s.fire(ctx, in, call.Tool)
		if v.Arguments != nil {
			var err error
			if v.Arguments, err = call.revised(use, v.Arguments); err != nil {
				v.Blocks = append(v.Blocks, fmt.Sprintf("A hook wants to change this call, and %v.", err))
			}
		}
		allowed = allowed && v.Allowed
		all.add(v)
	}
	all.Allowed = allowed
	return all
}

// Matches reports whether any hook would run at an event of a call.
func (s *Set) Matches(e Event, call Call) bool {
	return slices.ContainsFunc(call.Uses(), func(use Use) bool {
		return len(s.matching(Input{Event: e, ToolName: use.Name, ToolInput: use.Input}, call.Tool)) > 0
	})
}

// matching lists a command that several groups name only once.
func (s *Set) matching(in Input, tool string) (matched []command) {
	for _, c := range s.commands[in.Event] {
		same := func(other command) bool { return other.Command == c.Command && slices.Equal(other.Args, c.Args) }
		if c.applies(in, tool, s.Root) && !slices.ContainsFunc(matched, same) {
			matched = append(matched, c)
		}
	}
	return matched
}

func (s *Set) fire(ctx context.Context, in Input, tool string) (all Verdict) {
	matched := s.matching(in, tool)
	if len(matched) == 0 {
		return all
	}
	s.Describe(&in)
	verdicts := make([]Verdict, len(matched))
	var running sync.WaitGroup
	for i, c := range matched {
		if c.Async {
			go s.run(context.WithoutCancel(ctx), c, in)
		} else {
			running.Go(func() { verdicts[i] = s.run(ctx, c, in) })
		}
	}
	running.Wait()
	for _, v := range verdicts {
		all.add(v)
	}
	return all
}
