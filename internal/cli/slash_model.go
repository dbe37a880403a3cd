package cli

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"belay/internal/app"
	"belay/internal/config"
	"belay/internal/model"
	"belay/internal/tui"
)

func (ui *interactive) modelCommands() []tui.Command {
	return []tui.Command{
		{Name: "model", Args: "[NAME]", Help: "Change the model, and remember it", Run: ui.setModel},
		{Name: "login", Help: "Set up another provider or a local model", Run: ui.addProvider},
		{Name: "effort", Args: "[LEVEL]", Help: "Set how hard the model thinks", Complete: names(app.Efforts()...), Run: setEffort},
		{Name: "max-steps", Args: "[N]", Help: "Show or set the most model requests of a turn", Run: setMaxSteps},
	}
}

func (ui *interactive) setModel(ctx context.Context, c *tui.Console, name string) (err error) {
	a := c.Agent()
	if name == "" {
		if name, err = pickModel(ctx, c); err != nil {
			return err
		}
	}
	if err := startServer(ctx, c, a.Router, name); err != nil {
		return err
	}
	if err := a.SetModel(ctx, name); err != nil {
		return err
	}
	info, err := a.ModelInfo(ctx)
	if err != nil {
		return err
	}
	ui.mu.Lock()
	ui.options.Flags.Model = name
	ui.mu.Unlock()
	if a.Table().IsAuto() {
		c.Notef("Each task picks its model until you leave.")
		return nil
	}
	remembered, err := a.RememberModel(ctx, info.Name())
	switch source := a.Settings.Origin("model"); {
	case !remembered || err != nil:
		c.Notef("%s answers until you leave.", info.Name())
	case slices.Contains([]config.Layer{config.FromProject, config.FromProfile, config.FromEnv}, source.Layer):
		c.Notef("%s answers. It is saved as your default, but at the next start the model from %s wins.", info.Name(), source)
	default:
		c.Notef("%s answers, now and in later sessions.", info.Name())
	}
	return err
}

func pickModel(ctx context.Context, c *tui.Console) (string, error) {
	models, err := c.Agent().ModelChoices(ctx)
	if len(models) == 0 {
		return "", err
	} else if err != nil {
		c.Notef("%v", err)
	}
	choices := []tui.Choice{{Label: models[0].Name(), Detail: "in use"}}
	for _, m := range models[1:] {
		choices = append(choices, tui.Choice{Label: m.Name(), Detail: describeModel(m)})
	}
	i, err := c.Pick(ctx, tui.Picker{Title: "Model (/login adds a provider)", Choices: choices, Search: true})
	return choices[i].Label, err
}

func describeModel(m model.Info) (text string) {
	if m.Window > 0 {
		text = fmt.Sprintf("%dk window  ", m.Window/1000)
	}
	if m.Price != nil {
		text += fmt.Sprintf("$%g in, $%g out", m.Price.Input, m.Price.Output)
	}
	return text
}

func setEffort(ctx context.Context, c *tui.Console, args string) error {
	level, err := orPick(ctx, c, strings.ToLower(args), "Effort", app.Efforts(), c.Agent().Effort())
	if err != nil {
		return err
	}
	if !slices.Contains(app.Efforts(), level) {
		return app.Usagef("there is no effort %q; use one of %s", level, strings.Join(app.Efforts(), ", "))
	}
	c.Agent().SetEffort(strings.TrimPrefix(level, "default"))
	c.Notef("Effort: %s.", level)
	return nil
}

func setMaxSteps(_ context.Context, c *tui.Console, args string) error {
	if args != "" {
		steps, err := strconv.Atoi(args)
		if err != nil || steps < 1 {
			return app.Usagef("give a whole number above 0, as in /max-steps 50")
		}
		c.Agent().SetMaxSteps(steps)
	}
	c.Notef("A turn stops after %d steps.", c.Agent().MaxSteps())
	return nil
}
