package app

import (
	"context"
	"net"

	"belay/internal/config"
	"belay/internal/gate"
	"belay/internal/tool"
	"belay/internal/tool/web"
)

func (a *Agent) wireWeb() error {
	a.Tools.Add(web.Tools(web.Options{
		Transport: a.Router.Transport, Resolve: net.DefaultResolver.LookupNetIP, Masker: a.Masker,
		AllowPrivate: a.allowsPrivateHosts(), SearchEndpoint: a.Settings.Web.SearchEndpoint,
		Authorize: func(ctx context.Context, name, host string) error {
			return a.Dispatcher.Authorize(ctx, gate.Request{Tool: name, Effects: tool.Effects{Hosts: []string{host}}})
		},
	})...)
	return nil
}

// allowsPrivateHosts heeds the user alone: no repository can switch the guard off, trusted or not.
func (p *Project) allowsPrivateHosts() bool {
	return p.Host.Env.Get("BELAY_ALLOW_PRIVATE_HOSTS") == "1" ||
		p.Settings.Web.AllowPrivateHosts && p.Settings.Origin("web.allowPrivateHosts").Layer == config.FromUser
}
