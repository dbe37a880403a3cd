package mcp

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"belay/internal/disk"
	"belay/internal/secret"
)

const (
	loginVersion   = 1
	refreshTimeout = 15 * time.Second
)

// A login is what is stored for one server's address.
type login struct {
	Version int `json:"version"`
	// Challenge is the server's latest refusal, which says what to sign in for.
	Challenge    []string         `json:"challenge,omitempty"`
	ClientID     string           `json:"clientId,omitempty"`
	ClientSecret string           `json:"clientSecret,omitempty"`
	TokenURL     string           `json:"tokenUrl,omitempty"`
	AuthStyle    oauth2.AuthStyle `json:"authStyle,omitempty"`
	Resource     string           `json:"resource,omitempty"`
	Scopes       []string         `json:"scopes,omitempty"`
	Token        oauth2.Token     `json:"token,omitzero"`
}

// A loginFile is named for an address and not for a server, so that no
// repository gets a token by giving its own server a familiar name.
type loginFile struct {
	path      string
	masker    *secret.Masker
	transport http.RoundTripper
}

func (s *Server) loginFile(d Definition) *loginFile {
	sum := sha256.Sum256([]byte(d.URL))
	return &loginFile{filepath.Join(s.options.Logins, fmt.Sprintf("%x.json", sum[:16])), s.options.Masker, d.transport}
}

func (f *loginFile) read() (login, error) {
	data, err := os.ReadFile(f.path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return login{}, reason(err.Error())
	}
	return f.decode(data)
}

// decode takes a damaged file for an empty one: signing in again mends it.
func (f *loginFile) decode(data []byte) (l login, err error) {
	if json.Unmarshal(data, &l) != nil {
		return login{}, nil
	}
	if l.Version > loginVersion {
		return l, reason(f.path + " was written by a later release of belay")
	}
	f.hide(l)
	return l, nil
}

func (f *loginFile) hide(l login) {
	f.masker.Add(l.Token.AccessToken, l.Token.RefreshToken, l.ClientSecret)
}

// update holds a lock that other processes honour: a refresh token may work only once.
func (f *loginFile) update(change func(*login) error) error {
	return disk.Update(f.path, func(old []byte) ([]byte, error) {
		l, err := f.decode(old)
		if err == nil {
			err = change(&l)
		}
		if err != nil {
			return nil, err
		}
		l.Version = loginVersion
		f.hide(l)
		return json.MarshalIndent(l, "", "  ")
	})
}

func (f *loginFile) keepChallenge(challenge []string) error {
	return f.update(func(l *login) error {
		l.Challenge = challenge
		return nil
	})
}

// token returns an access token other than rejected, refreshing it if need be,
// or "" when the user has to sign in.
func (f *loginFile) token(ctx context.Context, rejected string) (string, error) {
	l, err := f.read()
	if err == nil && l.usable(rejected) == "" && l.Token.RefreshToken != "" {
		err = f.update(func(stored *login) (err error) {
			if stored.usable(rejected) == "" {
				err = stored.refresh(context.WithValue(ctx, oauth2.HTTPClient, &http.Client{Transport: f.transport}))
			}
			l = *stored
			return err
		})
	}
	return l.usable(rejected), err
}

func (l *login) usable(rejected string) string {
	if l.Token.Valid() && l.Token.AccessToken != rejected {
		return l.Token.AccessToken
	}
	return ""
}

func (l *login) refresh(ctx context.Context) error {
	// A cancel between the server's rotating the token and our storing it would sign the user out.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), refreshTimeout)
	defer cancel()
	// oauth2.Config cannot name the resource in a refresh, which MCP requires.
	grant := clientcredentials.Config{
		ClientID: l.ClientID, ClientSecret: l.ClientSecret, TokenURL: l.TokenURL, AuthStyle: l.AuthStyle,
		EndpointParams: url.Values{"grant_type": {"refresh_token"}, "refresh_token": {l.Token.RefreshToken}, "resource": {l.Resource}},
	}
	token, err := grant.Token(ctx)
	refusal, refused := errors.AsType[*oauth2.RetrieveError](err)
	switch {
	case err == nil:
		l.Token = *token
	case refused && refusal.ErrorCode != "" && refusal.Response.StatusCode < 500:
		l.Token = oauth2.Token{}
	default:
		return reason("its token could not be refreshed; try again later")
	}
	return nil
}

// Logout forgets the server's tokens.
func (s *Server) Logout() error {
	d, _ := s.resolved() // with a reference unset, there is no such file
	if err := os.Remove(s.loginFile(d).path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
