package app

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"belay/internal/proc"
	"belay/internal/route"
)

// Health grades one finding of a check-up.
type Health string

// The grades. Only Broken keeps belay from working.
const (
	Fine   Health = "ok"
	Weak   Health = "warn"
	Broken Health = "fail"
)

// A Finding is one line of a check-up. Unless it is [Fine], its detail names the remedy.
type Finding struct {
	Name   string `json:"name"`
	Health Health `json:"status"`
	Detail string `json:"detail"`
}

// Doctor checks all that a turn needs.
func (a *Agent) Doctor(ctx context.Context) (findings []Finding) {
	for _, check := range []func(context.Context) []Finding{
		a.checkPlaces,
		a.checkTrust,
		a.checkModel,
		a.checkProvider,
		a.checkGit,
		a.checkSandbox,
		a.checkServers,
		a.checkSessions,
		a.checkMemory,
		a.checkCatalogs,
	} {
		findings = append(findings, check(ctx)...)
	}
	return findings
}

func (a *Agent) checkPlaces(context.Context) []Finding {
	home := Finding{"home", Fine, a.Home}
	if info, err := os.Stat(a.Home); err == nil && info.Mode().Perm()&0o077 != 0 && os.PathSeparator == '/' {
		home = Finding{"home", Weak, fmt.Sprintf("others can list %s; run chmod 700 on it", a.Home)}
	}
	return []Finding{{"workspace", Fine, a.Root()}, home}
}

func (a *Agent) checkModel(ctx context.Context) []Finding {
	info, err := a.ModelInfo(ctx)
	if err != nil {
		return []Finding{{"model", Broken, err.Error()}}
	}
	price := Finding{"price", Weak, `unknown, so --max-cost cannot hold; set it under "models" in the config`}
	if p := info.Price; p != nil {
		price = Finding{"price", Fine, fmt.Sprintf("$%g in, $%g out, for a million tokens", p.Input, p.Output)}
	}
	return []Finding{{"model", Fine, fmt.Sprintf("%s, window %d tokens", info.Name(), info.Window)}, price}
}

func (a *Agent) checkGit(ctx context.Context) []Finding {
	output, err := proc.Capture(ctx, a.Local, proc.Spec{Argv: []string{"git", "--version"}, Dir: a.Home}, 256)
	if err != nil {
		return []Finding{{"git", Weak, "not found; install it for the git tools and worktrees"}}
	}
	return []Finding{{"git", Fine, strings.TrimSpace(string(output.Stdout))}}
}

// checkProvider asks the default provider whether it is there and takes the key.
func (a *Agent) checkProvider(ctx context.Context) []Finding {
	status, _, err := a.Router.Identify(ctx, "")
	if err != nil || status.BaseURL == "" {
		return nil // checkModel reports the one, and echo has no server
	}
	asked := time.Now()
	if err := a.Router.Check(ctx, ""); err != nil {
		return []Finding{{"provider", healthOf(err), fmt.Sprintf("%v (%s); see 'belay whoami' and 'belay login'", err, status.DescribeKey())}}
	}
	return []Finding{{"provider", Fine, fmt.Sprintf("%s, %s; answered in %d ms", status.BaseURL, status.DescribeKey(), time.Since(asked).Milliseconds())}}
}

// healthOf grades a failed check. A server that has no list of models may still answer.
func healthOf(err error) Health {
	if errors.Is(err, route.ErrKeyRefused) || errors.Is(err, route.ErrUnreachable) {
		return Broken
	}
	return Weak
}
