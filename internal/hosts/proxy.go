package hosts

import (
	"cmp"
	"net/url"
	"strings"

	"golang.org/x/net/http/httpproxy"
)

// Proxy returns the choice of a proxy, or nil, that the usual variables make
// for an address. Upper case wins over lower, and loopback always goes direct.
func Proxy(variable func(name string) string) func(*url.URL) (*url.URL, error) {
	get := func(name string) string { return cmp.Or(variable(name), variable(strings.ToLower(name))) }
	return (&httpproxy.Config{
		HTTPProxy:  cmp.Or(get("HTTP_PROXY"), get("ALL_PROXY")),
		HTTPSProxy: cmp.Or(get("HTTPS_PROXY"), get("ALL_PROXY")),
		NoProxy:    get("NO_PROXY"),
	}).ProxyFunc()
}
