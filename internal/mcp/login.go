package mcp

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"golang.org/x/oauth2"

	"belay/internal/config"
)

const loginTimeout = 5 * time.Minute

// Login signs in with OAuth and stores the tokens. visit is given the address
// that the user must open; their browser then comes back to a loopback port.
func (s *Server) Login(ctx context.Context, visit func(address string)) error {
	d, err := s.prepare()
	if err != nil {
		return err
	}
	if d.URL == "" {
		return errors.New(`a server that runs as a command has no sign-in; give it its key under "env"`)
	}
	if d.OAuth.ClientCredentials {
		return s.Reconnect(ctx)
	}
	ctx, cancel := context.WithTimeoutCause(ctx, loginTimeout, reason("nobody signed in within "+loginTimeout.String()))
	defer cancel()
	// A refusal names the authorization server and the scopes.
	if err := s.Reconnect(ctx); err != nil && !errors.As(err, new(*LoginError)) {
		return err
	}
	f := &flow{settings: d, file: s.loginFile(d), visit: visit}
	if f.before, err = f.file.read(); err != nil {
		return err
	}
	if f.callback, err = net.Listen("tcp", fmt.Sprintf("127.0.0.1:%d", d.OAuth.CallbackPort)); err != nil {
		return fmt.Errorf("cannot wait for the browser: %w", err)
	}
	defer f.callback.Close()
	return f.run(ctx)
}

// A flow is one sign-in.
type flow struct {
	settings Definition
	file     *loginFile
	before   login
	visit    func(address string)
	callback net.Listener
	resource string
}

func (f *flow) run(ctx context.Context) error {
	handler, err := auth.NewAuthorizationCodeHandler(f.config())
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, f.settings.URL, nil)
	if err != nil {
		return err
	}
	refusal := &http.Response{StatusCode: http.StatusUnauthorized, Header: http.Header{"Www-Authenticate": f.before.Challenge}, Body: http.NoBody}
	return handler.Authorize(ctx, request, refusal)
}

func (f *flow) config() *auth.AuthorizationCodeHandlerConfig {
	oauth := f.settings.OAuth
	redirect := "http://" + f.callback.Addr().String() + "/callback"
	if oauth.CallbackPort != 0 {
		redirect = fmt.Sprintf("http://localhost:%d/callback", oauth.CallbackPort) // as such clients are usually registered
	}
	handling := &auth.AuthorizationCodeHandlerConfig{
		RedirectURL: redirect, AuthorizationCodeFetcher: f.fetchCode, NewTokenSource: f.store, ScopeFilter: f.scopes,
		PreregisteredClient: registeredClient(oauth), RequestRefreshToken: true, AcceptUnadvertisedIss: true,
		Client: &http.Client{Transport: f.settings.transport, Timeout: startTimeout},
		DynamicClientRegistrationConfig: &auth.DynamicClientRegistrationConfig{Metadata: &oauthex.ClientRegistrationMetadata{
			ClientName: "belay", RedirectURIs: []string{redirect}, GrantTypes: []string{"authorization_code", "refresh_token"},
			ResponseTypes: []string{"code"}, TokenEndpointAuthMethod: "none",
		}},
	}
	if oauth.ClientMetadataURL != "" {
		handling.ClientIDMetadataDocumentConfig = &auth.ClientIDMetadataDocumentConfig{URL: oauth.ClientMetadataURL}
	}
	return handling
}

// registeredClient returns nil unless the settings name a client.
func registeredClient(oauth config.MCPOAuth) *oauthex.ClientCredentials {
	if oauth.ClientID == "" {
		return nil
	}
	client := &oauthex.ClientCredentials{ClientID: oauth.ClientID}
	if oauth.ClientSecret != "" {
		client.ClientSecretAuth = &oauthex.ClientSecretAuth{ClientSecret: oauth.ClientSecret}
	}
	return client
}

// scopes keeps those granted before, so that asking for more loses none.
func (f *flow) scopes(suggested []string) []string {
	if chosen := strings.Fields(f.settings.OAuth.Scopes); len(chosen) > 0 {
		return chosen
	}
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(f.before.Scopes, suggested))))
}

func (f *flow) fetchCode(ctx context.Context, args *auth.AuthorizationArgs) (*auth.AuthorizationResult, error) {
	address, err := url.Parse(args.URL)
	if err != nil || address.Scheme != "https" && address.Scheme != "http" {
		return nil, errors.New("the authorization server's address is not a web page")
	}
	f.resource = address.Query().Get("resource")
	answers := make(chan url.Values, 1)
	server := &http.Server{ReadHeaderTimeout: startTimeout, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Query().Get("state") != address.Query().Get("state") {
			http.NotFound(w, r)
			return
		}
		fmt.Fprintln(w, "belay has the answer. You can close this page.")
		select {
		case answers <- r.URL.Query():
		default:
		}
	})}
	go server.Serve(f.callback) //nolint:errcheck // it ends with the listener
	f.visit(args.URL)
	select {
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	case answer := <-answers:
		if answer.Has("error") {
			return nil, fmt.Errorf("the sign-in was refused (%.80q)", answer.Get("error"))
		}
		return &auth.AuthorizationResult{Code: answer.Get("code"), State: answer.Get("state"), Iss: answer.Get("iss")}, nil
	}
}

func (f *flow) store(_ context.Context, client *oauth2.Config, token *oauth2.Token) (oauth2.TokenSource, error) {
	return oauth2.StaticTokenSource(token), f.file.update(func(l *login) error {
		*l = login{
			Challenge: l.Challenge, ClientID: client.ClientID, ClientSecret: client.ClientSecret, TokenURL: client.Endpoint.TokenURL,
			AuthStyle: client.Endpoint.AuthStyle, Resource: f.resource, Scopes: client.Scopes, Token: *token,
		}
		return nil
	})
}
