package app

import (
	"context"
	"errors"
	"fmt"
	"time"

	"belay/internal/proc"
	"belay/internal/route"
)

// envWithoutModelKeys leaves out the variables that hold the providers' keys.
// The settings can name any variable, so its name need not look like a credential's.
func (p *Project) envWithoutModelKeys() proc.Env {
	return p.Host.Env.Without(append(p.Router.KeyVariables(), p.Settings.Memory.Embeddings.APIKeyEnv)...)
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
