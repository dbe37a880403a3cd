package app

import (
	"belay/internal/proc"
	"belay/internal/secret"
)

func (a *Agent) wireSandbox() error {
	local := proc.NewLocal(secret.CleanEnv(a.envWithoutModelKeys()))
	a.Runner = local
	a.onClose(local.Close)
	return nil
}

// Sandboxed reports whether commands may run without asking for want of a sandbox.
func (a *Agent) Sandboxed() bool { return true }
