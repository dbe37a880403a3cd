package mcp

import (
	"net/http"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/auth/extauth"

	"belay/internal/config"
	"belay/internal/secret"
)

// A machine signs in with no user, by OAuth's client credentials grant. Its tokens are never stored.
type machine struct {
	client    config.MCPOAuth
	masker    *secret.Masker
	transport http.RoundTripper

	mu    sync.Mutex
	token string
}

func (m *machine) current() string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.token
}

// signIn gets a token from the authorization server that a refusal names.
func (m *machine) signIn(request *http.Request, refusal *http.Response) (string, error) {
	const failed = reason("its authorization server gave no token for oauth.clientId and oauth.clientSecret")
	ctx := request.Context()
	handler, err := extauth.NewClientCredentialsHandler(&extauth.ClientCredentialsHandlerConfig{
		Credentials: registeredClient(m.client), HTTPClient: &http.Client{Transport: m.transport, Timeout: refreshTimeout},
	})
	if err != nil || handler.Authorize(ctx, request, &http.Response{Header: refusal.Header, Body: http.NoBody}) != nil {
		return "", failed
	}
	source, _ := handler.TokenSource(ctx) // Authorize has set it
	token, err := source.Token()
	if err != nil {
		return "", failed
	}
	m.masker.Add(token.AccessToken)
	m.mu.Lock()
	defer m.mu.Unlock()
	m.token = token.AccessToken
	return m.token, nil
}
