package web

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/idna"

	"belay/internal/hosts"
)

const guardRemedy = "Only the user can allow that, with web.allowPrivateHosts in their config or BELAY_ALLOW_PRIVATE_HOSTS=1"

// hostOf returns the one spelling of a URL's host, which the gate judges and the guard looks up.
func hostOf(u *url.URL) (string, error) {
	if u.Scheme != "http" && u.Scheme != "https" {
		return "", fmt.Errorf("%q is not an http:// or https:// URL", u.Redacted())
	}
	if ip, err := netip.ParseAddr(u.Hostname()); err == nil {
		return ip.Unmap().String(), nil
	}
	name, _ := idna.Lookup.ToASCII(u.Hostname()) // IsName is the judge: an underscore is in real use
	if name = strings.TrimSuffix(name, "."); !hosts.IsName(name) {
		return "", fmt.Errorf("%q is neither a host name nor an address in its usual form", u.Hostname())
	}
	return name, nil
}

// A guard is a transport that reaches public addresses alone.
type guard struct{ Options }

// RoundTrip dials the very addresses that it checked, so that a second look-up
// cannot change them. A proxy is the user's own, and is dialled wherever it is.
func (g guard) RoundTrip(request *http.Request) (*http.Response, error) {
	transport, err := g.Transport()
	if err != nil {
		return nil, err
	}
	transport.DisableKeepAlives = true
	if g.AllowPrivate {
		return transport.RoundTrip(request)
	}
	proxy, err := transport.Proxy(request)
	if err != nil {
		return nil, err
	}
	addresses, err := g.publicAddresses(request.Context(), request.URL)
	if err != nil && proxy != nil {
		return nil, fmt.Errorf("%w (a proxy is asked only for hosts that resolve to public addresses here)", err)
	} else if err != nil {
		return nil, err
	}
	if proxy == nil {
		transport.DialContext = pinned(transport.DialContext, addresses)
	}
	return transport.RoundTrip(request)
}

func (g guard) publicAddresses(ctx context.Context, u *url.URL) ([]netip.Addr, error) {
	host, err := hostOf(u)
	if err != nil {
		return nil, err
	}
	ip, err := netip.ParseAddr(host)
	addresses := []netip.Addr{ip}
	if err != nil {
		if addresses, err = g.Resolve(ctx, "ip", host); err != nil {
			return nil, err
		}
	}
	if len(addresses) == 0 || slices.ContainsFunc(addresses, hosts.IsPrivate) {
		return nil, fmt.Errorf("refused: %s is a private, loopback or link-local address. %s", host, guardRemedy)
	}
	return addresses, nil
}

type dialer = func(ctx context.Context, network, address string) (net.Conn, error)

// pinned returns a dialer that takes only the port from the address that it is given.
func pinned(dial dialer, addresses []netip.Addr) dialer {
	return func(ctx context.Context, network, address string) (conn net.Conn, err error) {
		_, port, _ := net.SplitHostPort(address) // the transport joined them
		for _, ip := range addresses {
			if conn, err = dial(ctx, network, net.JoinHostPort(ip.Unmap().String(), port)); err == nil {
				break
			}
		}
		return conn, err
	}
}
