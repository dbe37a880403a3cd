package gate

import (
	"cmp"
	"context"
	"net/url"
	"slices"
	"strings"

	"belay/internal/cmdline"
	"belay/internal/git"
	"belay/internal/tool"
)

// command judges every part of the request's shell text.
func (j *judge) command(ctx context.Context) {
	effects := j.request.Effects
	script, err := cmdline.Parse(effects.Command, cmdline.Word{Text: cmp.Or(effects.Dir, ".")}.Path(j.Root), j.Home)
	if err != nil {
		j.unparsed(err)
		return
	}
	j.request.Script = script
	j.outside = len(script.Plain) > 0 && !slices.ContainsFunc(script.Plain, func(argv []string) bool { return !git.IsRemote(argv) })
	if len(script.Calls) == 0 {
		j.need(tool.Shell, "", nil, "The command", "")
	}
	if script.Recursive {
		j.askOr("", "", "The command defines a function that starts copies of itself.")
	}
	for _, c := range script.Calls {
		j.call(ctx, c)
	}
	for _, redirect := range script.Redirects {
		j.redirect(redirect)
	}
	j.secretsShown(script)
	if !j.outside && len(j.findings) > 0 && slices.ContainsFunc(script.Calls, talksToRemote) {
		last := &j.findings[len(j.findings)-1]
		last.Reason += " A push or a gh call gets the user's credentials only as a command of its own, with literal arguments."
	}
}

func talksToRemote(c cmdline.Call) bool { return git.IsRemote([]string{c.Name(), c.Arg(1)}) }

// unparsed judges text that could be anything. It is mostly a typing mistake,
// which the shell would report after running the lines before it.
func (j *judge) unparsed(err error) {
	j.need(tool.Shell, "", nil, "The command", "")
	j.askOr("", "", "The command cannot be checked as Bash: "+err.Error()+". Correct it, or put it in a script.")
}

func (j *judge) call(ctx context.Context, c cmdline.Call) {
	subject := "`" + c.String() + "`"
	j.restrict("shell", subject, func(r rule) bool { return r.catches(c) == surely })
	j.suspect("shell", "Part of "+subject, func(r rule) bool { return r.catches(c) == perhaps })
	suggested, dangers := usualRule(c), slices.Concat(hazards(c), j.losses(ctx, c), j.arguments(c))
	if j.outside {
		suggested = j.remote(c, subject, len(dangers) > 0)
	}
	for _, h := range dangers {
		j.hazard(c, subject, h)
		suggested = commandRule(c, h.last)
	}
	if !c.Wrapper {
		j.need(tool.Shell, "shell", func(r rule) bool { return r.allows(c) }, subject, suggested)
	}
	for _, word := range c.Words[1:] {
		if !strings.Contains(word.Text, "://") {
			continue
		}
		if target, err := url.Parse(word.Text); err == nil {
			j.restrict("host", "Reaching "+target.Host, func(r rule) bool { return r.coversHost(target.Host) })
		}
	}
}

// spelledOut reports whether an allow rule names a call up to the word at index last.
func (j *judge) spelledOut(c cmdline.Call, last int) bool {
	return j.find(Allow, "shell", func(r rule) bool { return len(r.patterns) > last && r.allows(c) }) != nil
}

func (j *judge) hazard(c cmdline.Call, subject string, h hazard) {
	if !j.ceiling.Has(tool.Write) {
		j.bound("%s %s, and nothing may be changed here.", subject, h.reason)
	} else if !j.spelledOut(c, h.last) {
		j.askOr("", commandRule(c, h.last), subject+" "+h.reason+".")
	}
}

// remote judges a git or gh call that leaves the sandbox, and returns the rule that would allow it.
func (j *judge) remote(c cmdline.Call, subject string, hazardous bool) string {
	last := 1
	if c.Name() == "git" || c.Arg(1) == "api" {
		last = max(last, lastAddress(c))
	} else if len(c.Words) > 2 {
		last = 2
	}
	switch {
	case c.Arg(1) == "pull", c.Name() == "gh" && cmdline.Among(c.Arg(2), "checkout clone download sync"):
		j.needWritable(subject)
	case c.Arg(1) == "fetch":
		j.withinBounds(tool.Write)
	}
	// Whoever approves the hazard approves the connection.
	if j.withinBounds(tool.Network) && !hazardous && !j.held().Has(tool.Network) && !j.spelledOut(c, last) {
		j.askOr("--allow-network", commandRule(c, last), subject+" reaches the network from outside the sandbox, with the user's credentials.")
	}
	return commandRule(c, last)
}

// needWritable asks for write access where commands see the workspace read-only, and reports whether they do not.
func (j *judge) needWritable(subject string) bool {
	switch {
	case !j.withinBounds(tool.Write):
	case j.commandAccess().Has(tool.Write):
		return true
	case j.Interactive:
		j.deny("%s needs write access, which the user can give with /allow write.", subject)
	default:
		j.askOr("--allow-write", "", subject+" needs write access.")
	}
	return false
}
