package route

import (
	"cmp"
	"context"
	"maps"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

// The most requests that one provider is sent at once, unless the settings say.
const (
	defaultInFlight = 32
	localInFlight   = 4
)

// A provider is a preset with the settings, the environment and the saved
// keys laid over it.
type provider struct {
	preset
	url *url.URL // nil for echo
	// guessed is set when url is only the first of the usual ports.
	guessed bool
	// discovered is set when nothing was configured and this server was found.
	discovered bool
	key        credential
	headers    map[string]string
	client     *http.Client
	// slots holds one token for each request in flight.
	slots chan struct{}
	// revive is set if belay started the server, and starts it again if it has ended.
	revive func(context.Context) error
}

// names lists the ready providers, then those that the settings add.
func (r *Router) names() []string {
	var names []string
	for _, p := range presets {
		names = append(names, p.name)
	}
	for _, name := range slices.Sorted(maps.Keys(r.opts.Settings.Providers)) {
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// provider returns the provider of a name. It may lack a key.
func (r *Router) provider(name string) (*provider, error) {
	return r.providers.get(name, func() (*provider, error) {
		saved, err := r.logins()
		if err != nil {
			return nil, err
		}
		return r.newProvider(name, saved.Providers[name])
	})
}

func (r *Router) newProvider(name string, login login) (*provider, error) {
	if !slices.Contains(r.names(), name) {
		return nil, setupErrorf("there is no provider %q: choose one of %s, or add it under \"providers\" in the settings",
			name, strings.Join(r.names(), ", "))
	}
	set := r.opts.Settings.Providers[name]
	p := &provider{}
	p.preset, _ = findPreset(name)
	p.slots = make(chan struct{}, positiveOr(set.MaxInFlight, p.inFlight()))
	if name == Echo {
		return p, nil
	}
	p.wire = cmp.Or(set.Wire, p.wire)
	if set.Model != "" {
		p.medium = set.Model
	}
	var err error
	address := r.address(p.preset, login)
	if p.guessed = address == "" && p.local(); p.guessed {
		address = loopback(p.ports[0])
	}
	if p.url, err = p.parseURL(address); err != nil {
		return nil, err
	}
	if p.key, err = r.credential(p, login); err != nil {
		return nil, err
	}
	if p.headers, err = r.headers(name); err != nil {
		return nil, err
	}
	p.client, err = r.client()
	return p, err
}

func (p preset) inFlight() int {
	if p.local() {
		return localInFlight
	}
	return defaultInFlight
}

// address returns where a provider is: the first place that says so wins.
func (r *Router) address(p preset, login login) string {
	var given string
	if r.Chosen() == p.name {
		given = r.opts.Settings.BaseURL
	}
	return cmp.Or(given, r.opts.Settings.Providers[p.name].BaseURL, r.opts.Env.Get(p.urlVar), login.BaseURL, p.baseURL)
}

func loopback(port string) string { return "http://127.0.0.1:" + port }

// parseURL reads a base URL as people write it.
func (p preset) parseURL(address string) (*url.URL, error) {
	address = strings.TrimSpace(address)
	if address == "" {
		return nil, setupErrorf("%s has no address: give --base-url, or set %s",
			p.name, cmp.Or(p.urlVar, "providers."+p.name+".baseUrl"))
	}
	bareHost := p.local() && !strings.Contains(address, "://") // as OLLAMA_HOST is written
	if bareHost {
		address = "http://" + address
	}
	u, err := url.Parse(address)
	if err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, setupErrorf("the base URL of %s is not an http or https URL: write it like http://localhost:8080/v1", p.name)
	}
	if u.User != nil {
		return nil, setupErrorf("the base URL of %s holds a user name: put the credential in BELAY_API_KEY, or in a header under \"providers\"", p.name)
	}
	if bareHost && u.Port() == "" {
		u.Host = net.JoinHostPort(u.Hostname(), p.ports[0])
	}
	u.Path = strings.TrimSuffix(strings.TrimRight(u.Path, "/"), "/chat/completions")
	if p.wire == wireAnthropic {
		u.Path = strings.TrimSuffix(u.Path, "/v1") // the wire adds it
	}
	u.Path = cmp.Or(u.Path, p.apiPath)
	return u, nil
}

// serves reports whether address is on the same scheme, host and port as u.
func (p preset) serves(u *url.URL, address string) bool {
	other, err := p.parseURL(address)
	return err == nil && u.Scheme == other.Scheme && strings.EqualFold(u.Host, other.Host)
}

// where returns the base URL as it may be shown: a query can hold a key.
func (p *provider) where() string {
	if p.url == nil {
		return ""
	}
	return p.url.Scheme + "://" + p.url.Host + p.url.EscapedPath()
}

// nearby reports whether the provider is on this machine or a private network.
func (p *provider) nearby() bool {
	host := p.url.Hostname()
	ip, _ := netip.ParseAddr(host)
	return host == "localhost" || ip.IsLoopback() || ip.IsPrivate()
}

// free reports whether requests cost nothing. A nearby server that takes a key
// may be a gateway to paid models, so its price stays unknown.
func (p *provider) free() bool {
	return p.name == Echo || p.local() || !p.hosted() && p.nearby() && p.key.value == "" && len(p.headers) == 0
}

func positiveOr(n, otherwise int) int {
	if n > 0 {
		return n
	}
	return otherwise
}
