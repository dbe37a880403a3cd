// Package web has the tools that reach the internet. Every host passes the
// gate, no private address is dialled, and no known secret is sent.
package web

import (
	"context"
	"errors"
	"net/http"
	"net/netip"
	"net/url"

	"belay/internal/secret"
	"belay/internal/tool"
)

const (
	fetchName  = "fetch_url"
	searchName = "web_search"
)

// Options are all that the tools know of the world.
type Options struct {
	// Transport returns a new transport, with the user's proxies and authorities.
	Transport func() (*http.Transport, error)
	Resolve   func(ctx context.Context, network, host string) ([]netip.Addr, error)
	// Authorize puts the target of a tool's redirect through the gate.
	Authorize func(ctx context.Context, tool, host string) error
	Masker    *secret.Masker
	// AllowPrivate switches the address guard off.
	AllowPrivate bool
	// SearchEndpoint replaces the default back end. The user chose it, so it may be private.
	SearchEndpoint string
}

// Tools returns fetch_url and web_search.
func Tools(o Options) []tool.Tool {
	return []tool.Tool{
		tool.New(fetchName, "Fetch (download) an HTTP(S) URL: a web page comes back as Markdown. Like curl, it can also send a request to an API.", tool.Network, o.fetch),
		tool.New(searchName, "Search the web (the internet, online). Gives titles, URLs and snippets.", tool.Network, o.search),
	}
}

// refuseSecrets keeps a credential from leaving in any part of a request.
func (o Options) refuseSecrets(parts ...string) error {
	o.Masker.Refresh()
	for _, part := range parts {
		asPath, _ := url.PathUnescape(part) // what does not decode is judged as it is
		asQuery, _ := url.QueryUnescape(part)
		if secret.HasMask(o.Masker.Mask(part + "\n" + asPath + "\n" + asQuery)) {
			return errors.New("not sent: the request holds a secret, or the mask of one. Leave it out, or ask the user to make this request")
		}
	}
	return nil
}
