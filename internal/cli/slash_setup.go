package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"belay/internal/disk"
	"belay/internal/event"
	"belay/internal/route"
	"belay/internal/tui"
)

// findModel leaves the project with a model, asking on the first run.
func (ui *interactive) findModel(ctx context.Context, c *tui.Console) error {
	if p := ui.project(); !p.NeedsSetup(ctx) {
		return startServer(ctx, c, p.Router, "")
	}
	c.Notef("Welcome to belay. It needs a model: a hosted one, or one on this machine.")
	return ui.setUp(ctx, c)
}

func (ui *interactive) addProvider(ctx context.Context, c *tui.Console, _ string) error {
	if err := ui.setUp(ctx, c); err != nil {
		return err
	}
	return c.Move(ctx, ui.project())
}

// A source is one way to get a model.
type source struct {
	tui.Choice
	setUp func() error
}

// setUp asks until one way works, or the user gives up.
func (ui *interactive) setUp(ctx context.Context, c *tui.Console) error {
	for {
		sources := ui.sources(ctx, c)
		picker := tui.Picker{Title: "Who should answer?", Search: true}
		for _, s := range sources {
			picker.Choices = append(picker.Choices, s.Choice)
		}
		i, err := c.Pick(ctx, picker)
		if err != nil {
			return err
		}
		if err = sources[i].setUp(); err == nil || ctx.Err() != nil {
			return err
		} else if !errors.Is(err, context.Canceled) {
			c.Receive(event.Event{Body: event.Warnf("%v", err)})
		}
	}
}

func (ui *interactive) sources(ctx context.Context, c *tui.Console) (sources []source) {
	p := ui.project()
	add := func(label, detail string, setUp func() error) {
		sources = append(sources, source{tui.Choice{Label: label, Detail: detail}, setUp})
	}
	servers, _ := p.Router.LocalServers(ctx) // the other ways remain
	for _, server := range servers {
		for _, name := range server.Models {
			add(server.Name+"/"+name, "running at "+server.BaseURL, func() error { return ui.adopt(ctx, server.Name+"/"+name) })
		}
	}
	if p.Host.HasLlama() {
		add("llama-server", "start it on a GGUF file", func() error { return ui.setUpLlama(ctx, c) })
	}
	for _, provider := range p.Router.Providers() {
		if provider.KeyPage != "" && provider.BaseURL != "" {
			add(provider.Name, "paste a key", func() error { return ui.setUpKey(ctx, c, p.Router, provider.Name) })
		}
	}
	add("another server", "any that speaks Chat Completions", func() error { return ui.setUpServer(ctx, c) })
	return sources
}

// adopt opens the project on a model alone, and makes that the user's default.
func (ui *interactive) adopt(ctx context.Context, name string) error {
	p, err := ui.reopen(func() { ui.options.Flags.Provider, ui.options.Flags.BaseURL, ui.options.Flags.Model = "", "", name })
	if err != nil {
		return err
	}
	provider, model, err := p.Router.Identify(ctx, "")
	if err == nil {
		_, err = p.RememberModel(ctx, provider.Name+"/"+model)
	}
	return err
}

func (ui *interactive) setUpKey(ctx context.Context, c *tui.Console, router *route.Router, name string) error {
	provider, err := router.LoginTarget(name)
	if err != nil {
		return err
	}
	key, err := c.Input(ctx, tui.Field{Title: keyPrompt(provider), Secret: true})
	if err == nil {
		err = (&cli{out: c, err: c}).login(ctx, router, provider, key)
	}
	if err != nil {
		return err
	}
	return ui.adopt(ctx, name+"/")
}

func (ui *interactive) setUpServer(ctx context.Context, c *tui.Console) error {
	address, err := c.Input(ctx, tui.Field{Title: "Its base URL, such as https://llm.example.com/v1"})
	if err != nil {
		return err
	}
	router := ui.project().RouterAt(address)
	return ui.setUpKey(ctx, c, router, cmp.Or(router.Chosen(), route.Custom))
}

func (ui *interactive) setUpLlama(ctx context.Context, c *tui.Console) error {
	path, err := c.Input(ctx, tui.Field{Title: "The path of a .gguf model file"})
	if err != nil {
		return err
	}
	if path = ui.host.Typed(strings.Trim(path, `"'`)); !disk.Exists(path) {
		return fmt.Errorf("there is no model file %s", path)
	}
	flags := &ui.options.Flags
	p, err := ui.reopen(func() { flags.Provider, flags.BaseURL, flags.Model, flags.GGUF = "", "", "", path })
	if err == nil {
		err = startServer(ctx, c, p.Router, "")
	}
	if err != nil {
		return err
	}
	return p.RememberGGUF(path)
}

// startServer starts a model's own server, if it has one, and says so, since that can take minutes.
func startServer(ctx context.Context, c *tui.Console, router *route.Router, name string) error {
	if !router.Launches(ctx, name) {
		return nil
	}
	c.Notef("Starting the model's server. It stops when you leave.")
	_, err := router.Model(ctx, name)
	return err
}

// askTrust shows what the repository asks for, unless that is settled, and
// reports whether the user has now trusted it.
func (ui *interactive) askTrust(ctx context.Context, c *tui.Console) (bool, error) {
	p := ui.project()
	review, err := p.ReviewTrust()
	if err != nil || review.Settled() || p.Options.Trust {
		return false, err
	}
	if len(review.Pending()) > 0 {
		fmt.Fprint(c, review)
	}
	i, err := c.Pick(ctx, tui.Picker{Title: "Do you trust " + p.Root() + "?", Unexpected: true, Choices: []tui.Choice{
		{Label: "Yes", Detail: "its settings count; edits and sandboxed commands run unasked"},
		{Label: "Not now", Detail: "its settings can only tighten yours"},
	}})
	if err != nil || i != 0 {
		return false, err
	}
	if err := p.Trust.Approve(review); err != nil {
		return false, err
	}
	_, err = ui.reopen(func() {})
	return err == nil, err
}

func (ui *interactive) reviewTrust(ctx context.Context, c *tui.Console, _ string) error {
	trusted, err := ui.askTrust(ctx, c)
	if trusted {
		return c.Move(ctx, ui.project())
	}
	if err == nil {
		c.Notef("Nothing has changed. 'belay trust --revoke' ends a folder's trust.")
	}
	return err
}
