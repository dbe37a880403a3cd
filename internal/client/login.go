package client

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"html"
	"net"
	"net/http"
	"net/url"
	"path/filepath"
	"strconv"
	"time"

	"belay/internal/api"
)

const loginTimeout = 5 * time.Minute

// SignIn has the user approve this machine, under a name, on the dashboard, and
// takes the key that this yields. visit is given the page to open. The browser
// comes back to a loopback port with a code that only this process can redeem (RFC 7636, RFC 8252).
func (c *Client) SignIn(ctx context.Context, name string, visit func(address string)) error {
	if _, err := call[struct{ Status string }](ctx, c, get("/healthz")); err != nil {
		return err
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return fmt.Errorf("cannot wait for the browser: %w; use --manual", err)
	}
	state, verifier, answers := rand.Text(), rand.Text()+rand.Text(), make(chan url.Values, 1)
	callback := &http.Server{ReadHeaderTimeout: silence, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		answer := r.URL.Query()
		if answer.Get("state") != state {
			http.NotFound(w, r)
			return
		}
		page := "/#/login/approved"
		if !answer.Has("code") {
			page = "/#/login/declined"
		}
		http.Redirect(w, r, c.URL+page, http.StatusSeeOther)
		_ = http.NewResponseController(w).Flush() // before the listener closes
		select {
		case answers <- answer:
		default:
		}
	})}
	go callback.Serve(listener) //nolint:errcheck // it ends with Close
	defer callback.Close()

	port := strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
	visit(c.URL + "/#/login?" + url.Values{"name": {name}, "port": {port}, "state": {state}, "challenge": {api.Challenge(verifier)}}.Encode())
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(loginTimeout):
		return errors.New("nobody approved within five minutes; where the browser is on another machine, use --manual")
	case answer := <-answers:
		if !answer.Has("code") {
			return errors.New("the sign-in was declined in the browser")
		}
		key, err := call[api.Key](ctx, c, post("/v1/login/keys", api.Redemption{Code: answer.Get("code"), Verifier: verifier}))
		c.Key = key.Secret
		return err
	}
}

// Revoke ends the client's own key. One that has already ended is no error.
func (c *Client) Revoke(ctx context.Context) error {
	me, err := c.Whoami(ctx)
	if err == nil {
		_, err = call[api.Key](ctx, c, request{method: http.MethodDelete, path: "/v1/keys/" + url.PathEscape(me.Key.ID)})
	}
	if Refused(err, api.Unauthorized) {
		return nil
	}
	return err
}

// DashboardLink returns an address that opens the dashboard signed in, once, at a run if one is given.
func (c *Client) DashboardLink(ctx context.Context, run string) (string, error) {
	code, err := call[api.LoginCode](ctx, c, post("/v1/login/codes", api.CodeRequest{Name: "dashboard"}))
	query := url.Values{"code": {code.Code}}
	if run != "" {
		query.Set("run", run)
	}
	return c.URL + "/#/enter?" + query.Encode(), err
}

// Conceal returns the path of a private page that leads to a link. A browser
// that is given the path keeps the link out of its arguments, which other users can read.
func Conceal(home, link string) (path string, err error) {
	path = filepath.Join(api.ServerDir(home), "open.html")
	const page = `<!doctype html><meta http-equiv="refresh" content="0;url=%s"><title>belay</title><a href="%[1]s">Open the dashboard</a>`
	return path, writePrivate(path, fmt.Appendf(nil, page, html.EscapeString(link)))
}
