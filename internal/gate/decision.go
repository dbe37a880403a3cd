// Package gate decides whether a tool call may run. Checks look at the call's
// effects and report findings; the decision over them is pure, and the
// strictest wins.
package gate

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"belay/internal/cmdline"
	"belay/internal/tool"
)

// A Request is one call to judge.
type Request struct {
	// CallID and Arguments are unset for what is not a call of its own.
	CallID    string
	Tool      string
	Arguments json.RawMessage
	Effects   tool.Effects
	// Private is set when Effects.Hosts are addresses of this machine or its local networks.
	Private bool
	// Script is Effects.Command, parsed. The gate fills it in for its checks.
	Script cmdline.Script
	// Revised is the [Decision.Revision] that these arguments came from. It still counts.
	Revised *Finding
}

// A Verdict says what happens to a call. A greater one is stricter.
type Verdict int

// The verdicts.
const (
	Allow Verdict = iota
	Ask
	Deny
)

func (v Verdict) String() string { return [...]string{"allow", "ask", "deny"}[v] }

// A Finding is one objection to a call. One that allows lifts no other, unless it Vouches.
type Finding struct {
	Verdict Verdict
	// Reason says why, and what to try, in a sentence for the model and the user.
	Reason string
	// Flags are those of belay run that would lift an [Ask].
	Flags []string
	// Rules would lift an [Ask] for good. Without any, "always" is not on offer.
	Rules []string
	// Bounds is set on a [Deny] that marks the edge of the agent's job, so that
	// to stop there and report is the job done.
	Bounds bool
	// Vouches lifts, for this call, the questions that an allow rule would.
	Vouches bool
	// Arguments are to replace the call's.
	Arguments json.RawMessage
}

// A Check examines a call. An error denies it.
type Check func(ctx context.Context, request Request) ([]Finding, error)

// A Decision is the gate's answer.
type Decision struct {
	Verdict Verdict
	// Reason says why, and what to try, for the model and the user.
	Reason string
	// Flag is what a headless run lacked, such as --allow-write or --allow 'RULE'.
	Flag string
	// Obstructs is set on a headless run's denial, unless it only [Finding.Bounds].
	Obstructs bool
	// Rules are the narrow rules that "always" would grant.
	Rules []string
	// Outside is set for a command that runs outside the sandbox.
	Outside bool
	// Revision is set when the call is to be prepared and judged again, with its Arguments.
	Revision *Finding
}

// decide lets the strictest findings speak. With nobody to ask, a question is a denial.
func decide(findings []Finding, interactive bool) Decision {
	var d Decision
	for _, f := range findings {
		d.Verdict = max(d.Verdict, f.Verdict)
	}
	if d.Verdict == Allow {
		return d
	}
	var reasons, flags []string
	byFlags, byRules := d.Verdict == Ask, d.Verdict == Ask
	for _, f := range findings {
		if f.Verdict == d.Verdict {
			reasons, flags, d.Rules = union(reasons, f.Reason), union(flags, f.Flags...), union(d.Rules, f.Rules...)
			byFlags, byRules = byFlags && len(f.Flags) > 0, byRules && len(f.Rules) > 0
		}
	}
	d.Obstructs = !interactive && !slices.ContainsFunc(findings, func(f Finding) bool { return f.Bounds })
	const mostReasons = 5
	d.Reason = strings.Join(reasons[:min(len(reasons), mostReasons)], " ")
	if !byRules || !interactive {
		d.Rules = nil
	}
	if d.Verdict == Ask && !interactive {
		d.Verdict = Deny
		d.Reason += " Nobody can approve it in this run"
		if byFlags {
			d.Flag = strings.Join(flags, " ")
			d.Reason += ", which lacks " + d.Flag + ". Do what you can without it, and tell the user"
		}
		d.Reason += "."
	}
	return d
}

func union(list []string, more ...string) []string {
	for _, item := range more {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}
