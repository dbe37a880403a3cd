package cli

import (
	"context"

	"belay/internal/app"
	"belay/internal/tui"
)

func traceCommand() tui.Command {
	return tui.Command{Name: "trace", Args: "[on|off]", Help: "Record OpenTelemetry spans", Anytime: true, Complete: names("on", "off"), Run: setTracing}
}

func setTracing(_ context.Context, c *tui.Console, args string) (err error) {
	a := c.Agent()
	switch args {
	case "":
	case "on", "off":
		err = a.SetTracing(args == "on")
	default:
		return app.Usagef("use /trace on or /trace off")
	}
	if a.Tracing() {
		c.Notef("Tracing to %s.", a.TraceTarget())
	} else {
		c.Notef("Tracing is off.")
	}
	return err
}
