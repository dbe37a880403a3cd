package mcp

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
)

// A LoginError says that a server wants the user to sign in.
type LoginError struct{ Server string }

func (e *LoginError) Error() string {
	return fmt.Sprintf("it needs the user to sign in, with 'belay mcp login %s'", e.Server)
}

// An authenticator adds a server's headers and token to the requests for it,
// and lets no request go anywhere else.
type authenticator struct {
	name    string
	origin  *url.URL
	headers map[string]string
	next    http.RoundTripper
	// At most one of these is set, and neither when a header carries the credential.
	login   *loginFile
	machine *machine
}

func (s *Server) httpClient(d Definition) *http.Client {
	origin, _ := url.Parse(d.URL) // Check has passed it
	a := &authenticator{name: d.Name, origin: origin, headers: d.Headers, next: d.transport, login: s.loginFile(d)}
	if d.OAuth.ClientCredentials {
		a.login, a.machine = nil, &machine{client: d.OAuth, masker: s.options.Masker, transport: d.transport}
	}
	for name := range d.Headers {
		if strings.EqualFold(name, "Authorization") {
			a.login, a.machine = nil, nil
		}
	}
	return &http.Client{Transport: a}
}

func (a *authenticator) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.URL.Scheme != a.origin.Scheme || !strings.EqualFold(request.URL.Host, a.origin.Host) {
		return nil, reason("it pointed to another address; if that is right, put it in the settings")
	}
	if a.machine != nil {
		return a.sendAsMachine(request)
	}
	if a.login == nil {
		return a.send(request, "")
	}
	token, err := a.login.token(request.Context(), "")
	if err != nil {
		return nil, err
	}
	response, err := a.send(request, token)
	if err == nil && response.StatusCode == http.StatusUnauthorized && token != "" {
		response, err = a.resend(request, response, func() (string, error) { return a.login.token(request.Context(), token) })
	}
	if err != nil {
		return nil, err
	}
	challenge := response.Header.Values("WWW-Authenticate")
	if response.StatusCode == http.StatusUnauthorized || response.StatusCode == http.StatusForbidden && strings.Contains(strings.Join(challenge, " "), "insufficient_scope") {
		response.Body.Close()
		return nil, errors.Join(&LoginError{a.name}, a.login.keepChallenge(challenge))
	}
	return response, nil
}

func (a *authenticator) sendAsMachine(request *http.Request) (*http.Response, error) {
	response, err := a.send(request, a.machine.current())
	if err != nil || response.StatusCode != http.StatusUnauthorized {
		return response, err
	}
	return a.resend(request, response, func() (string, error) { return a.machine.signIn(request, response) })
}

// resend tries once more with a fresh token. A request that was refused for its token did nothing.
func (a *authenticator) resend(request *http.Request, refusal *http.Response, renew func() (string, error)) (*http.Response, error) {
	token, err := renew()
	if err == nil && token == "" {
		return refusal, nil
	}
	refusal.Body.Close()
	if request = request.Clone(request.Context()); err == nil && request.GetBody != nil {
		request.Body, err = request.GetBody()
	}
	if err != nil {
		return nil, err
	}
	return a.send(request, token)
}

func (a *authenticator) send(request *http.Request, token string) (*http.Response, error) {
	request = request.Clone(request.Context())
	for name, value := range a.headers {
		request.Header.Set(name, value)
	}
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	return a.next.RoundTrip(request)
}
