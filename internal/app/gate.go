package app

import "belay/internal/gate"

func (a *Agent) wireGate() (err error) {
	a.Gate, err = gate.New(gate.Options{
		Permissions: a.Settings.Permissions, Access: a.Options.Access, Allow: a.Options.Allow,
		Interactive: a.Options.Interactive, Trusted: a.Trusted(), Mode: gate.Mode(a.startingMode()), Root: a.Root(),
		Sandboxed: a.Sandboxed, SandboxOff: a.Settings.Sandbox.Backend == "off", Undoable: a.Keeper.Covers,
	})
	return err
}
