package serve

import (
	"cmp"
	"context"
	"errors"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// ProjectHeader names the project that a client works on. Those that send none share one.
const ProjectHeader = "Belay-Project"

const (
	maxRequestBytes = 1 << 20
	// maxProjects bounds the indexes that one user can have a server keep open.
	maxProjects = 100
)

// A Client is who a request comes from.
type Client struct{ User, Project string }

// A door lets in the holders of tokens, each to their own offer.
type door struct {
	tokens Tokens
	offer  func(Client) Offer

	mu       sync.Mutex
	handlers map[Client]http.Handler
	projects map[string]int
}

func (d *door) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	user, known := d.tokens.Holder(token)
	if !known || !strings.EqualFold(scheme, "Bearer") {
		w.Header().Set("WWW-Authenticate", "Bearer")
		http.Error(w, "a bearer token from 'belay mcp token USER' is needed", http.StatusUnauthorized)
		return
	}
	if handler := d.handler(Client{user, cmp.Or(r.Header.Get(ProjectHeader), "default")}); handler != nil {
		handler.ServeHTTP(w, r)
	} else {
		http.Error(w, "this user has too many projects open; restart the server", http.StatusTooManyRequests)
	}
}

// handler returns nil for one project too many.
func (d *door) handler(client Client) http.Handler {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.handlers[client] == nil && d.projects[client.User] < maxProjects {
		server := d.offer(client).server()
		// A page that rebinds a name to this host has no token, and a proxy in front must be able to pass on its own name.
		options := &mcp.StreamableHTTPOptions{Stateless: true, JSONResponse: true, DisableLocalhostProtection: true}
		d.handlers[client] = mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, options)
		d.projects[client.User]++
	}
	return d.handlers[client]
}

// HTTP serves the holders of tokens until ctx ends. offer is called once for
// each client. No state is kept between requests, so each is judged by its own token.
func HTTP(ctx context.Context, listener net.Listener, tokens Tokens, offer func(Client) Offer) error {
	d := &door{tokens: tokens, offer: offer, handlers: map[Client]http.Handler{}, projects: map[string]int{}}
	server := &http.Server{ReadTimeout: time.Minute, Handler: http.MaxBytesHandler(d, maxRequestBytes)}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}
