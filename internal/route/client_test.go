package route

import (
	"bufio"
	"crypto/tls"
	"encoding/pem"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// servePrivately serves example.com:443 with a certificate that only ca.pem vouches for.
func (w *world) servePrivately(handler http.HandlerFunc) {
	issuer := httptest.NewTLSServer(nil)
	issuer.Close()
	ca := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: issuer.Certificate().Raw})
	asSavedOnWindows := "\ufeff" + strings.ReplaceAll(string(ca), "\n", "\r\n")
	if err := os.WriteFile(filepath.Join(w.home, "ca.pem"), []byte(asSavedOnWindows), 0o600); err != nil {
		w.t.Fatal(err)
	}
	w.serveOn(tls.NewListener(w.listen("example.com:443"), &tls.Config{Certificates: issuer.TLS.Certificates}), handler)
}

func (w *world) tunnel(out http.ResponseWriter, req *http.Request) {
	near, _, _ := out.(http.Hijacker).Hijack()
	far, _ := w.dial(req.Context(), "tcp", req.Host)
	defer near.Close()
	defer far.Close()
	io.WriteString(near, "HTTP/1.1 200 OK\r\n\r\n")
	go func() { _, _ = io.Copy(far, bufio.NewReader(near)) }()
	_, _ = io.Copy(near, far)
}

func TestAProxyAndAPrivateAuthorityAreHonoured(t *testing.T) {
	const settings = `{"baseUrl":"https://example.com/v1","model":"m","caFiles":["ca.pem"]}`
	for env, firstHop := range map[string]string{
		"HTTPS_PROXY=http://proxy:3128":                      "proxy:3128",
		"all_proxy=proxy:3128":                               "proxy:3128",
		"HTTPS_PROXY=http://proxy:3128 no_proxy=example.com": "example.com:443",
	} {
		w := newWorld(t)
		w.servePrivately(say("hi"))
		w.serve("proxy:3128", w.tunnel)
		want(t, env, w.mustAsk(w.model(settings, strings.Fields(env)...)).Text, "hi")
		want(t, env, w.dialed[0], firstHop)
	}
}

func TestAnUnknownAuthorityFailsAtOnce(t *testing.T) {
	w := newWorld(t)
	w.servePrivately(say("hi"))
	_, err := w.ask(w.model(`{"baseUrl":"https://example.com/v1","model":"m"}`))
	wantError(t, err, "caFiles")
	want(t, "connections", len(w.dialed), 1)
}

func TestKeyAndHeadersFollowNoRedirect(t *testing.T) {
	w := newWorld(t)
	w.serve("box:80", inTurn(say("hi"), refuse(307, "", "", "Location", "http://sub.box/v1")))
	w.serve("sub.box:80", say("elsewhere"))
	r := w.router(`{"providers":{"w":{"baseUrl":"http://box","model":"m","apiKeyEnv":"K","headers":{"X-Team":"$TEAM"}}}}`, "K=key", "TEAM=blue")
	m, _ := r.Model(t.Context(), "")
	want(t, "text", w.mustAsk(m).Text, "hi")
	header := w.requests()[0].header
	want(t, "headers", header.Get("Authorization")+" "+header.Get("X-Team"), "Bearer key blue")
	_, err := w.ask(m)
	wantError(t, err, "redirects to")
	wantError(t, r.Check(t.Context(), ""), "307")
	want(t, "requests", len(w.requests()), 3)
}

func TestEachWireIsReachedAtItsPathWithItsKey(t *testing.T) {
	tests := []struct{ env, url, header string }{
		{"ANTHROPIC_BASE_URL=http://box/v1 ANTHROPIC_API_KEY=k", "box/v1/messages", "X-Api-Key"},
		{"OPENAI_BASE_URL=http://box/v1 OPENAI_API_KEY=k", "box/v1/responses", "Authorization"},
		{"AZURE_OPENAI_ENDPOINT=http://box AZURE_OPENAI_API_KEY=k", "box/openai/v1/responses", "Api-Key"},
	}
	for _, test := range tests {
		w := newWorld(t)
		w.serve("box:80", refuse(401, "", "no"))
		_, err := w.ask(w.model(`{}`, strings.Fields(test.env)...))
		wantError(t, err, "_API_KEY")
		want(t, "URL", w.requests()[0].url, test.url)
		want(t, test.header, strings.TrimPrefix(w.requests()[0].header.Get(test.header), "Bearer "), "k")
	}
}
