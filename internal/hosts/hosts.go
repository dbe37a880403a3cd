// Package hosts tells the public internet from this machine and its neighbours,
// and picks the proxy that leads to a host.
package hosts

import (
	"net/netip"
	"slices"
	"strings"
	"sync"
)

// IsName reports whether a lower-case name is a plain host name. It keeps out
// what could pass for a pattern in a rule, or for a number at a resolver or proxy.
func IsName(name string) bool {
	last := name[strings.LastIndexByte(name, '.')+1:]
	return last != "" && last[0] > '9' && strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789-_.") == ""
}

// IsLoopback reports whether a host, without a port, can only be this machine.
func IsLoopback(host string) bool {
	ip, _ := netip.ParseAddr(host)
	return ip.IsLoopback() || strings.EqualFold(host, "localhost")
}

// reserved lists what netip counts as global although it is not on the internet.
var reserved = sync.OnceValue(func() (prefixes []netip.Prefix) {
	for _, prefix := range []string{
		"0.0.0.0/8", "100.64.0.0/10", "192.0.0.0/24", "240.0.0.0/4",
		"168.63.129.16/32", // Azure's platform services
		"::/96", "::ffff:0:0:0/96", "64:ff9b:1::/48", "2001::/32", "fec0::/10",
	} {
		prefixes = append(prefixes, netip.MustParsePrefix(prefix))
	}
	return prefixes
})

// IsPrivate reports whether an address is loopback, link-local, private or
// reserved. The metadata services of clouds are among those.
func IsPrivate(ip netip.Addr) bool {
	ip = unwrap(ip.Unmap().WithZone(""))
	return !ip.IsGlobalUnicast() || ip.IsPrivate() ||
		slices.ContainsFunc(reserved(), func(p netip.Prefix) bool { return p.Contains(ip) })
}

// unwrap returns the IPv4 address behind NAT64 or 6to4, or else ip.
func unwrap(ip netip.Addr) netip.Addr {
	switch {
	case netip.MustParsePrefix("64:ff9b::/96").Contains(ip):
		return netip.AddrFrom4([4]byte(ip.AsSlice()[12:]))
	case netip.MustParsePrefix("2002::/16").Contains(ip):
		return netip.AddrFrom4([4]byte(ip.AsSlice()[2:]))
	}
	return ip
}
