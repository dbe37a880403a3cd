package app

import (
	"context"
	"slices"
	"strings"
	"time"

	"belay/internal/agent"
	"belay/internal/config"
	"belay/internal/disk"
	"belay/internal/dispatch"
	"belay/internal/event"
	"belay/internal/model"
	"belay/internal/prompt"
	"belay/internal/session"
)

// wireOpening has each turn begin by telling the model whatever it does not
// know yet. The prefix is set once; all that can change is appended.
func (a *Agent) wireOpening() error {
	a.on(agent.Hooks{Before: func(ctx context.Context, _ event.UserMessage) error { return a.open(ctx) }})
	return nil
}

func (a *Agent) open(ctx context.Context) error {
	info, err := a.ModelInfo(ctx)
	if err != nil {
		return err
	}
	prefix, err := a.settlePrefix(info)
	if err != nil {
		return err
	}
	// The listing is only a start for the model, so only a change of place is news.
	if !strings.HasPrefix(a.told("project"), prompt.Place(a.Workspace, a.Host.Dir)) {
		a.Tell(a.picture())
	}
	a.Tell(prompt.State(a.Root(), time.Now()))
	a.Tell(a.deferredTools(prefix))
	if a.child == nil {
		a.announceMode()
	}
	return nil
}

// picture lets the children in one workspace share its listing, for as long as the root holds the same names.
func (a *Agent) picture() event.Context {
	if a.child == nil || a.child.dir != "" {
		return prompt.Picture(a.Workspace, a.Host.Dir)
	}
	shared := &a.child.parent.children.picture
	now, err := disk.Stat(a.Root())
	shared.Lock()
	defer shared.Unlock()
	if err != nil || shared.root != now {
		shared.root, shared.Context = now, prompt.Picture(a.Workspace, a.Host.Dir)
	}
	return shared.Context
}

// settlePrefix keeps a resumed session's prefix, and with it the provider's
// cache, unless this run asks for other tools.
func (a *Agent) settlePrefix(info model.Info) (event.Prefix, error) {
	prefix, seq := session.Latest[event.Prefix](a.Session)
	submits := slices.ContainsFunc(prefix.Tools, func(spec event.ToolSpec) bool { return spec.Name == agent.SubmitResultName })
	if seq != 0 && len(a.Settings.Tools) == 0 && a.start.ResultSchema == nil && !submits {
		return prefix, nil
	}
	tools, err := a.Advertised(info)
	same := func(a, b event.ToolSpec) bool { return a.Name == b.Name && string(a.Schema) == string(b.Schema) }
	if err != nil || seq != 0 && slices.EqualFunc(prefix.Tools, tools, same) {
		return prefix, err
	}
	prefix = event.Prefix{System: prompt.System(), Tools: tools}
	_, err = a.Session.Record(prefix)
	return prefix, err
}

// deferredTools names what the model can load, so that it knows to look.
func (a *Agent) deferredTools(prefix event.Prefix) event.Context {
	advertised := func(name string) bool {
		return slices.ContainsFunc(prefix.Tools, func(spec event.ToolSpec) bool { return spec.Name == name })
	}
	var names, families []string
	for _, t := range a.Tools.All() {
		switch {
		case !advertised(dispatch.FindTools) || advertised(t.Name) || a.child != nil && !a.Gate.Permits(t.Needs):
		case !t.Unlisted:
			names = append(names, t.Name)
		case t.Family != "" && !slices.Contains(families, t.Family):
			families = append(families, t.Family)
		}
	}
	if families != nil {
		names = append(names, "and these families:", strings.Join(families, " "))
	}
	return event.Context{Source: "more-tools", Text: strings.Join(names, " "), Pinned: true}
}

// Tell gives the model a piece of context, unless it is empty or is what the
// model last heard from that source.
func (a *Agent) Tell(news event.Context) {
	if news.Text != "" && a.told(news.Source) != a.Masker.Mask(news.Text) {
		a.Session.Emit(news)
	}
}

// told returns the latest text from source that is still in the model's context.
func (a *Agent) told(source string) (text string) {
	compacted, _ := session.Latest[event.Compacted](a.Session)
	for seq, c := range session.All[event.Context](a.Session) {
		if c.Source == source && (c.Pinned || seq > compacted.Through) {
			text = c.Text
		}
	}
	return text
}

// startingMode keeps a resumed session in its mode, so that a plan stays a
// plan, unless the user names another.
func (a *Agent) startingMode() string {
	if last, seq := session.Latest[event.ModeChanged](a.Session); seq != 0 && a.Settings.Origin("mode").Layer != config.FromFlag {
		return last.Mode
	}
	return a.Settings.Mode
}

func (a *Agent) announceMode() {
	mode := string(a.Gate.Mode())
	if last, seq := session.Latest[event.ModeChanged](a.Session); last.Mode != mode && (seq != 0 || mode != "default") {
		a.Session.Emit(event.ModeChanged{Mode: mode})
		a.Session.Emit(prompt.Mode(mode))
	}
}
