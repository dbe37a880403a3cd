package cli

import (
	"context"
	"runtime"

	"belay/internal/proc"
)

// openBrowser does its best, and leaves the browser running.
func (c *cli) openBrowser(address string) {
	argv := []string{"xdg-open", address}
	switch browser := c.host.Env.Get("BROWSER"); {
	case browser != "":
		argv[0] = browser
	case runtime.GOOS == "darwin":
		argv[0] = "open"
	case runtime.GOOS == "windows":
		argv = []string{"rundll32", "url.dll,FileProtocolHandler", address}
	}
	_, _ = proc.NewLocal(c.host.Env).Start(context.Background(), proc.Spec{Argv: argv, Dir: c.host.UserHome()})
}
