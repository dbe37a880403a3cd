package gate

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"belay/internal/cmdline"
	"belay/internal/secret"
	"belay/internal/tool"
	"belay/internal/workspace"
)

// A judge gathers the gate's own findings on one request.
type judge struct {
	policy
	request  Request
	findings []Finding
	outside  bool
	// excepted has what a command may write in spite of the ceiling.
	excepted Exception
}

func (j *judge) examine(ctx context.Context) {
	effects := j.request.Effects
	if !j.withinBounds(effects.Access()) {
		return
	}
	if effects.MayChange() {
		j.policy = j.settled()
	}
	j.restrict("tool", "The tool "+j.request.Tool, func(r rule) bool { return r.coversName(j.request.Tool) })
	if effects.Confirm != "" {
		j.askOr("", "", effects.Confirm)
	}
	for _, path := range effects.Reads {
		j.read(path)
	}
	for _, path := range effects.Writes {
		j.edit(path)
	}
	for _, host := range effects.Hosts {
		j.reach(host)
	}
	if effects.Access().Has(tool.Shell) {
		j.needSandbox()
	}
	if effects.Command != "" {
		j.command(ctx)
	}
	implied := effects
	implied.Needs = 0
	for _, power := range powers(effects.Needs &^ implied.Access()) {
		j.need(power, "", nil, "The tool "+j.request.Tool, "tool("+j.request.Tool+")")
	}
}

// withinBounds applies the mode, a child's limit and the rules that name a whole access.
func (j *judge) withinBounds(access tool.Access) bool {
	switch beyond := access &^ j.ceiling; {
	case beyond != 0 && j.limiter != "" && !j.limiter.ceiling().Has(beyond):
		j.bound("The %s mode has no %s access. Describe what you would do instead.", j.limiter, beyond)
	case beyond != 0:
		j.bound("This agent has no %s access. Report what you would do instead.", beyond)
	case access&j.named(Deny) != 0:
		j.deny("The user has denied %s access. Do not look for another way to it.", access&j.named(Deny))
	case access&j.named(Ask) != 0:
		j.ask("The user wants to approve each use of %s access.", access&j.named(Ask))
		return true
	default:
		return true
	}
	return false
}

func (j *judge) deny(format string, args ...any) {
	j.findings = append(j.findings, Finding{Verdict: Deny, Reason: fmt.Sprintf(format, args...)})
}

// bound adds a denial that only [Finding.Bounds].
func (j *judge) bound(format string, args ...any) {
	j.findings = append(j.findings, Finding{Verdict: Deny, Bounds: true, Reason: fmt.Sprintf(format, args...)})
}

// ask adds a question that no flag or rule answers.
func (j *judge) ask(format string, args ...any) {
	j.findings = append(j.findings, Finding{Verdict: Ask, Reason: fmt.Sprintf(format, args...)})
}

// askOr adds a question that a flag or a rule would answer. Either may be "".
// The readonly profile asks nothing, so there it is a denial.
func (j *judge) askOr(flag, rule, reason string) {
	f := Finding{Verdict: Ask, Reason: reason}
	if rule != "" {
		f.Rules, flag = []string{rule}, cmp.Or(flag, "--allow '"+strings.ReplaceAll(rule, "'", `'\''`)+"'")
	}
	if flag != "" {
		f.Flags = []string{flag}
	}
	if j.profile == ReadOnly && j.Interactive {
		f.Verdict, f.Reason = Deny, reason+" The profile is readonly; the user can change that with /allow or /permissions."
	}
	j.findings = append(j.findings, f)
}

// restrict applies the deny and ask rules of one kind to a subject.
func (j *judge) restrict(kind, subject string, covers func(rule) bool) {
	if r := j.find(Deny, kind, covers); r != nil {
		j.deny("%s is forbidden by the user's rule %s. Do not look for another way to it.", subject, r.text)
	} else if r := j.find(Ask, kind, covers); r != nil {
		j.ask("%s needs approval under the rule %s.", subject, r.text)
	}
}

// suspect keeps what cannot be resolved from slipping past the rules that it may match.
func (j *judge) suspect(kind, subject string, mayCover func(rule) bool) {
	if r := cmp.Or(j.find(Deny, kind, mayCover), j.find(Ask, kind, mayCover)); r != nil {
		j.ask("%s is known only once it runs, and may fall under the rule %s. Spell it out.", subject, r.text)
	}
}

// need asks for a power, unless it is held or a rule allows the subject or the whole tool.
func (j *judge) need(power tool.Access, kind string, covers func(rule) bool, subject, suggested string) {
	if j.held().Has(power) || j.find(Allow, kind, covers) != nil ||
		j.find(Allow, "tool", func(r rule) bool { return r.coversName(j.request.Tool) }) != nil {
		return
	}
	j.askOr("--allow-"+power.String(), suggested, fmt.Sprintf("%s needs %s access.", subject, power))
}

// reach judges a connection. Leave to use the network, or any host, is not
// leave to reach this machine or its neighbours: that takes a rule that begins
// as their address does.
func (j *judge) reach(host string) {
	subject, suggested := "Reaching "+host, "host("+strings.ReplaceAll(host, "[", `\[`)+")"
	covers := func(r rule) bool { return r.coversHost(host) }
	j.restrict("host", subject, covers)
	if !j.request.Private {
		j.need(tool.Network, "host", covers, subject, suggested)
	} else if j.find(Allow, "host", func(r rule) bool { return covers(r) && !strings.ContainsAny(r.patterns[0][:1], "*?[{") }) == nil {
		j.askOr("", suggested, host+" is a private address, which needs a grant of its own.")
	}
}

func (j *judge) read(path string) {
	if secret.IsFile(path) {
		j.bound("%s %v.", path, workspace.ErrSecret)
	}
	j.restrict("read", "Reading "+path, func(r rule) bool { return r.coversPath(path) })
}

// edit judges a change that belay itself makes, with no sandbox around it.
func (j *judge) edit(path string) {
	if secret.IsFile(path) {
		j.deny("%s %v.", path, workspace.ErrSecret)
	}
	if j.isProtected(path) {
		j.askProtected(path)
	}
	covers := func(r rule) bool { return r.coversPath(path) }
	j.restrict("write", "Changing "+path, covers)
	j.need(tool.Write, "write", covers, "Changing "+path, pathRule(path))
}

func (j *judge) isProtected(path string) bool {
	return inGitFolder(path) || workspace.IsProtected(path) || j.Protected != nil && j.Protected(path)
}

func (j *judge) askProtected(path string) {
	j.askOr("", "", path+" controls what runs outside the sandbox, so every change to it needs the user's approval.")
}

func inGitFolder(path string) bool {
	return slices.ContainsFunc(strings.Split(path, "/"), func(name string) bool {
		// Windows also opens the folder by its short name, and ignores a final dot or space.
		return cmdline.Among(strings.ToLower(strings.TrimRight(name, ". ")), ".git git~1")
	})
}

// needSandbox fails closed where a command would run without one that the user did not turn off.
func (j *judge) needSandbox() {
	switch {
	case j.sandboxed():
	case !j.ceiling.Has(tool.Write):
		j.bound("Commands need a read-only workspace here, and there is no sandbox to hold that. Use the tools that read.")
	case j.confined():
		j.askOr("--sandbox off", "", "No sandbox works here (see belay doctor), so the command would run with all of the user's rights.")
	}
}
