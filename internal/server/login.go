package server

import (
	"net"

	"belay/internal/api"
)

func (s *Server) issueCode(c *call, request api.CodeRequest) (api.LoginCode, error) {
	return s.Store.IssueCode(c.Context(), c.key, request)
}

// redeemCode needs no key, so it counts against the caller's address.
func (s *Server) redeemCode(c *call, redemption api.Redemption) (api.Key, error) {
	if address, _, _ := net.SplitHostPort(c.RemoteAddr); s.limits.take(address) > 0 {
		return api.Key{}, api.Errorf(api.RateLimited, "too many tries from this address; wait a minute")
	}
	return s.Store.Redeem(c.Context(), redemption)
}
