// Package server is belay's HTTP API: background runs with their event streams,
// keys, and a Chat Completions gateway over the router.
package server

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"belay/internal/api"
	"belay/internal/dashboard"
	"belay/internal/hosts"
	"belay/internal/route"
	"belay/internal/runs"
)

// Options are all that a [Server] knows of the world.
type Options struct {
	Store  *runs.Store
	Router *route.Router
	Rules  runs.Rules
	// URLs are those by which the server is reached, beside its loopback names.
	URLs []*url.URL
	// RequestsPerMinute bounds each account, and the refused keys from each address.
	RequestsPerMinute int
	Version           string
	Log               *slog.Logger
	// Stop begins the shutdown.
	Stop func()
}

// A Server answers the API.
type Server struct {
	Options
	mux     *http.ServeMux
	limits  limits
	metrics metrics
	// reserves has a *reserve for each capped account that has used the gateway.
	reserves sync.Map
	// closing ends when streams must, so that their clients go to another server.
	closing context.Context
}

// New returns a server that ends its event streams when closing does.
func New(closing context.Context, options Options) *Server {
	s := &Server{Options: options, mux: http.NewServeMux(), closing: closing}
	s.limits.perMinute = options.RequestsPerMinute
	for _, e := range s.endpoints() {
		s.mux.HandleFunc(e.pattern, func(w http.ResponseWriter, r *http.Request) { s.serve(e, w, r) })
	}
	dashboard.Mount(s.mux)
	s.mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		s.refuse(w, api.Errorf(api.NotFound, "there is no %s %.200q; /v1/openapi.json lists what there is", r.Method, r.URL.Path))
	})
	return s
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Cache-Control", "no-store")
	if err := s.checkSource(r); err != nil {
		s.refuse(w, err)
		return
	}
	s.mux.ServeHTTP(w, r)
}

// checkSource keeps out the pages of other sites, also one whose name was pointed at this machine.
func (s *Server) checkSource(r *http.Request) error {
	if r.URL.Path == healthPath { // a load balancer asks by address
		return nil
	}
	known := func(host string) bool {
		return slices.ContainsFunc(s.URLs, func(u *url.URL) bool { return strings.EqualFold(u.Host, host) })
	}
	if !known(r.Host) && !hosts.IsLoopback((&url.URL{Host: r.Host}).Hostname()) {
		return api.Errorf(api.HostNotAllowed, "this server does not answer to %.200q; 'belay serve --url' adds a name", r.Host)
	}
	if origin := r.Header.Get("Origin"); origin != "" {
		if from, err := url.Parse(origin); err != nil || !strings.EqualFold(from.Host, r.Host) && !known(from.Host) {
			return api.Errorf(api.OriginNotAllowed, "pages from %.200q may not call this server", origin)
		}
	}
	return nil
}

// A call is one request that has been let in.
type call struct {
	*http.Request
	w http.ResponseWriter
	// key is the caller's, unless the endpoint is open.
	key api.Key
	// authenticate reads the key as it now stands. It is nil if the endpoint is open.
	authenticate func() error
	// status is that of the reply, if the handler succeeds.
	status int
}

func (s *Server) serve(e endpoint, w http.ResponseWriter, r *http.Request) {
	s.metrics.requests.Add(1)
	c := &call{Request: r, w: w, status: e.status}
	err := s.admit(c, e.open)
	if err == nil {
		err = e.handle(c)
	}
	if err != nil && r.Context().Err() == nil {
		s.refuse(w, err)
	}
}

func (s *Server) admit(c *call, open bool) (err error) {
	if target, _ := url.PathUnescape(c.URL.RequestURI()); len(target) > 2048 || strings.ContainsFunc(target, func(r rune) bool { return r < ' ' || r > '~' }) {
		return api.Errorf(api.InvalidRequest, "the path and the query take up to 2,048 printable ASCII characters")
	}
	if open {
		return nil
	}
	var secret string
	if scheme, rest, _ := strings.Cut(c.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		secret = strings.TrimSpace(rest)
	}
	c.authenticate = func() (err error) {
		c.key, err = s.Store.Authenticate(c.Context(), secret)
		return err
	}
	err = c.authenticate()
	caller := c.key.Account
	if err != nil {
		caller, _, _ = net.SplitHostPort(c.RemoteAddr)
	}
	if wait := s.limits.take(caller); wait > 0 {
		c.w.Header().Set("Retry-After", fmt.Sprint(int(wait/time.Second)+1))
		return api.Errorf(api.RateLimited, "the limit is %d requests a minute; wait and try again", s.RequestsPerMinute)
	}
	return err
}

// public returns what a caller may be told of an error. The rest goes to the log.
func (s *Server) public(err error) *api.Error {
	refusal, ok := errors.AsType[*api.Error](err)
	if !ok {
		s.Log.Error("a request failed", "error", err)
		refusal = api.Errorf(api.Internal, "the server failed; its log says why")
	}
	s.metrics.refused(refusal.Code)
	return refusal
}

func (s *Server) refuse(w http.ResponseWriter, err error) {
	refusal := s.public(err)
	if refusal.Code == api.Unauthorized {
		w.Header().Set("WWW-Authenticate", "Bearer")
	}
	reply(w, refusal.Code.HTTPStatus(), api.Refusal{Error: refusal})
}

func reply[T any](w http.ResponseWriter, status int, body T) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(transferTimeout))
	_ = json.NewEncoder(w).Encode(body) // the caller has gone
}
