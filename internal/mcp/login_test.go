package mcp

import (
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"

	"belay/internal/config"
	"belay/internal/testkit/mcpkit"
)

const clientSecret = "made-up-client-secret"

// A guarded site is a server behind an authorization server whose refresh tokens work once.
type guarded struct {
	url             string
	mu              sync.Mutex
	access, refresh string
}

func newGuarded(t *testing.T, transport string) *guarded {
	g, mux, inner := &guarded{}, http.NewServeMux(), handlerFor(transport, mcpkit.NewServer(0))
	g.url = listen(t, mux)
	reply := func(w http.ResponseWriter, status int, format string, args ...any) {
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(status)
		fmt.Fprintf(w, format, args...)
	}
	mux.HandleFunc("/register", func(w http.ResponseWriter, _ *http.Request) { reply(w, http.StatusCreated, `{"client_id":"c1"}`) })
	mux.HandleFunc("/authorize", func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, r.FormValue("redirect_uri")+"?code=granted&state="+url.QueryEscape(r.FormValue("state")), http.StatusFound)
	})
	mux.HandleFunc("/token", func(w http.ResponseWriter, r *http.Request) {
		g.mu.Lock()
		defer g.mu.Unlock()
		_, password, _ := r.BasicAuth()
		if password != clientSecret && (r.FormValue("resource") != g.url+"/mcp" || r.FormValue("code") != "granted" && r.FormValue("refresh_token") != g.refresh) {
			reply(w, http.StatusBadRequest, `{"error":"invalid_grant"}`)
			return
		}
		g.access, g.refresh = "a1"+rand.Text(), "r1"+rand.Text()
		reply(w, http.StatusOK, `{"access_token":%q,"refresh_token":%q,"token_type":"Bearer","expires_in":3600}`, g.access, g.refresh)
	})
	mux.HandleFunc("/mcp", func(w http.ResponseWriter, r *http.Request) {
		g.mu.Lock()
		good := g.access != "" && r.Header.Get("Authorization") == "Bearer "+g.access
		if g.mu.Unlock(); good {
			inner.ServeHTTP(w, r)
		} else {
			w.WriteHeader(http.StatusUnauthorized)
		}
	})
	return g
}

func (g *guarded) revoke(token *string) (was string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	was, *token = *token, "revoked"
	return was
}

func TestSigningInLastsAcrossSessionsAndRefreshes(t *testing.T) {
	for _, transport := range []string{"http", "sse"} {
		t.Run(transport, func(t *testing.T) {
			site, dir, ctx := newGuarded(t, transport), t.TempDir(), t.Context()
			session := func() *Server {
				return serverWith(t, optionsIn(dir), config.MCPServer{Type: transport, URL: site.url + "/mcp"})
			}
			first := session()
			wantError(t, first.Await(ctx), "belay mcp login kit")
			must(t, first.Login(ctx, browse))
			if info, err := os.Stat(first.loginFile(first.Definition).path); err != nil || runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
				t.Fatal(info, err)
			}

			later := session()
			wantText(t, "echo: in")(later.Call(ctx, "echo", text("in")))
			site.revoke(&site.access)
			var calls sync.WaitGroup
			for _, s := range []*Server{later, later, session(), session()} {
				calls.Go(func() {
					if _, err := s.Call(ctx, "echo", text("")); err != nil {
						t.Error(err)
					}
				})
			}
			calls.Wait()
			for _, token := range []string{site.revoke(&site.access), site.revoke(&site.refresh)} {
				if later.options.Masker.Mask(token) == token {
					t.Error("a token is not masked")
				}
			}
			if _, err := later.Call(ctx, "echo", text("")); !errors.As(err, new(*LoginError)) {
				t.Fatal(err)
			}

			must(t, session().Login(ctx, browse))
			must(t, later.Logout())
			wantError(t, session().Await(ctx), "sign in")
		})
	}
}

func TestAClientSignsInByItselfAndAgainWhenItsTokenEnds(t *testing.T) {
	site, ctx := newGuarded(t, "http"), t.Context()
	client := func(secret string) *Server {
		return newServer(t, config.MCPServer{URL: site.url + "/mcp", OAuth: config.MCPOAuth{ClientID: "c1", ClientSecret: secret, ClientCredentials: true}})
	}
	wantError(t, client("made-up-and-wrong").Await(ctx), "gave no token")
	s := client(clientSecret)
	for range 2 {
		wantText(t, "echo: in")(s.Call(ctx, "echo", text("in")))
		if token := site.revoke(&site.access); s.options.Masker.Mask(token) == token {
			t.Error("the token is not masked")
		}
	}
}

func TestTheServerAndItsSignInAreReachedThroughTheGivenTransport(t *testing.T) {
	site, ctx := newGuarded(t, "http"), t.Context()
	var tokenRequests, serverRequests atomic.Int32
	note := func(r *http.Request) (noProxy *url.URL, _ error) {
		switch r.URL.Path {
		case "/token":
			tokenRequests.Add(1)
		case "/mcp":
			serverRequests.Add(1)
		}
		return noProxy, nil
	}
	options := optionsIn(t.TempDir())
	options.Transport = func() (*http.Transport, error) {
		return &http.Transport{Proxy: note, DialContext: new(net.Dialer).DialContext}, nil
	}
	user := serverWith(t, options, config.MCPServer{URL: site.url + "/mcp"})
	must(t, user.Login(ctx, browse))
	site.revoke(&site.access)
	must(t, user.Reconnect(ctx))
	client := config.MCPOAuth{ClientID: "c1", ClientSecret: clientSecret, ClientCredentials: true}
	must(t, serverWith(t, options, config.MCPServer{URL: site.url + "/mcp", OAuth: client}).Await(ctx))

	if tokenRequests.Load() < 3 || serverRequests.Load() == 0 {
		t.Errorf("it saw %d requests for the server, and %d of the sign-in, the refresh and the client's grant", serverRequests.Load(), tokenRequests.Load())
	}
	if d, err := user.prepare(); err != nil || d.transport.DialContext != nil {
		t.Error("a dialer turns off the SDK's guard against private addresses", err)
	}
}
