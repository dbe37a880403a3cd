// Package testkit has the scripted model that belay's tests run against. It
// speaks Chat Completions, and refuses any history that a provider would.
//
// A script has one directive a line. Blank lines and # comments are skipped.
//
//	say TEXT            a reply of text; \n in it is a newline
//	call NAME ARGS      a reply with one call; ARGS is sent as it is
//	also NAME ARGS      one more call in the reply above
//	truncated           the reply above ends at the output limit
//	dropped             the connection ends before the reply above does
//	hang                the reply above stalls until the client gives up
//	delay DURATION      the reply above waits before it starts
//	pace DURATION       the reply above waits after each word
//	think TEXT          the reply above opens with reasoning
//	tokens N            the reply above reports N prompt tokens
//	status CODE BODY    an HTTP error
//	repeat N LINE       LINE N times, with {i} counting from 1
//	window N            refuse a request of over N tokens, at 4 bytes a token
//	when TEXT           opens a section
//
// Replies before the first section are played in order. A request that holds a
// section's TEXT in a system or user message gets that section's reply instead,
// chosen by how many replies the request already has; the last one repeats, and
// the first section that fits wins. Sections suit children, summaries and resumed runs.
package testkit

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

type reply struct {
	text, reasoning          string
	calls                    []call
	truncated, dropped, hang bool
	delay, pace              time.Duration
	tokens, status           int
}

type call struct{ name, arguments string }

type section struct {
	when    string
	replies []reply
}

type script struct {
	sections []section // the first has no condition
	window   int
}

func parseScript(text string) (script, error) {
	s := script{sections: []section{{}}}
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		if err := s.add(line); err != nil {
			return s, fmt.Errorf("script line %q: %w", line, err)
		}
	}
	return s, nil
}

func (s *script) add(line string) (err error) {
	verb, rest, _ := strings.Cut(line, " ")
	first, after, _ := strings.Cut(rest, " ")
	replies := &s.sections[len(s.sections)-1].replies
	switch verb {
	case "say":
		*replies = append(*replies, reply{text: strings.ReplaceAll(rest, `\n`, "\n")})
	case "call":
		*replies = append(*replies, reply{calls: []call{{first, after}}})
	case "status":
		r := reply{text: after}
		r.status, err = strconv.Atoi(first)
		*replies = append(*replies, r)
	case "repeat":
		var times int
		times, err = strconv.Atoi(first)
		for i := 1; i <= times && err == nil; i++ {
			err = s.add(strings.ReplaceAll(after, "{i}", strconv.Itoa(i)))
		}
	case "window":
		s.window, err = strconv.Atoi(rest)
	case "when":
		s.sections = append(s.sections, section{when: rest})
	default:
		if len(*replies) == 0 {
			return fmt.Errorf("there is no reply for %q to change", verb)
		}
		return (*replies)[len(*replies)-1].change(verb, first, after)
	}
	return err
}

func (r *reply) change(verb, first, after string) (err error) {
	switch verb {
	case "also":
		r.calls = append(r.calls, call{first, after})
	case "truncated":
		r.truncated = true
	case "dropped":
		r.dropped = true
	case "hang":
		r.hang = true
	case "delay":
		r.delay, err = time.ParseDuration(first)
	case "pace":
		r.pace, err = time.ParseDuration(first)
	case "think":
		r.reasoning = first + " " + after
	case "tokens":
		r.tokens, err = strconv.Atoi(first)
	default:
		err = fmt.Errorf("unknown directive %q", verb)
	}
	return err
}
