package web

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"testing"

	"belay/internal/secret"
	"belay/internal/tool"
)

const password = "c0rrect+horse/Battery9"

// A world has made-up names and addresses. Whatever is dialled, the connection goes to the test's own server.
type world struct {
	Options
	proxy               *url.URL
	dialled, authorized []string
}

func newWorld(t *testing.T, serve http.HandlerFunc) *world {
	server := httptest.NewServer(serve)
	t.Cleanup(server.Close)
	w := &world{}
	dial := func(_ context.Context, network, address string) (net.Conn, error) {
		w.dialled = append(w.dialled, address)
		return net.Dial(network, server.Listener.Addr().String())
	}
	w.Masker = secret.NewMasker()
	w.Masker.Add(password)
	w.Transport = func() (*http.Transport, error) {
		return &http.Transport{Proxy: http.ProxyURL(w.proxy), DialContext: dial, DialTLSContext: dial}, nil
	}
	w.Resolve = func(_ context.Context, _, host string) ([]netip.Addr, error) {
		public, private := netip.MustParseAddr("203.0.113.7"), netip.MustParseAddr("10.0.0.7")
		switch host {
		case "localhost", "inner.test":
			return []netip.Addr{private}, nil
		case "both.test":
			return []netip.Addr{public, private}, nil
		case "unknown.test":
			return nil, errors.New("no such host")
		}
		return []netip.Addr{public}, nil
	}
	w.Authorize = func(_ context.Context, _, host string) error {
		if w.authorized = append(w.authorized, host); host == "denied.test" {
			return errors.New("the gate said no")
		}
		return nil
	}
	return w
}

func call[A any](t *testing.T, prepare func(context.Context, A) (tool.Action, error), args A) string {
	action, err := prepare(t.Context(), args)
	var result tool.Result
	if err == nil {
		result, err = action.Run(t.Context(), tool.Call{})
	}
	if err != nil {
		return "Error: " + err.Error()
	}
	return result.Text
}

func want(t *testing.T, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Errorf("want %q in %.400q", part, got)
		}
	}
}

func redirect(w http.ResponseWriter, r *http.Request) {
	if to := r.URL.Query().Get("to"); to != "" {
		w.Header().Set("Location", to)
		w.WriteHeader(http.StatusFound)
	}
	io.WriteString(w, "arrived")
}

func TestPrivateAddressesAreNeverDialled(t *testing.T) {
	for _, host := range strings.Fields(`127.0.0.1 127.1 2130706433 0x7f000001 0177.0.0.1 0x7f.1 127.0.0.1. 0.0.0.0 0 １２７.０.０.１
		LOCALHOST. ⓛocalhost inner.test both.test unknown.test public.test@10.0.0.1 172.16.0.1 192.168.1.1 169.254.169.254 100.100.100.200
		168.63.129.16 192.0.0.192 224.0.0.1 [::1] [::] [::ffff:127.0.0.1] [::ffff:a9fe:a9fe] [::7f00:1] [fe80::1%25eth0]
		[fd00:ec2::254] [64:ff9b::a00:1] [2002:7f00:1::]`) {
		for _, proxy := range []*url.URL{nil, {Scheme: "http", Host: "proxy.test:3128"}} {
			w := newWorld(t, redirect)
			w.proxy = proxy
			want(t, call(t, w.fetch, fetchArgs{URL: "http://" + host + "/"}), "Error: ")
			want(t, call(t, w.fetch, fetchArgs{URL: "http://public.test/?to=" + url.QueryEscape("http://"+host+"/")}), "Error: ")
			if len(w.dialled) != 1 {
				t.Errorf("%s by proxy %v: dialled %q, want the public host alone", host, proxy, w.dialled)
			}
		}
	}
}

func TestRedirectsPassTheGateAndDialCheckedAddresses(t *testing.T) {
	w := newWorld(t, redirect)
	want(t, call(t, w.fetch, fetchArgs{URL: "http://a.test/?to=http://B.test.:81/"}), "200 OK", "arrived")
	if !slices.Equal(w.dialled, []string{"203.0.113.7:80", "203.0.113.7:81"}) || !slices.Equal(w.authorized, []string{"b.test"}) {
		t.Errorf("dialled %q, authorized %q", w.dialled, w.authorized)
	}
	want(t, call(t, w.fetch, fetchArgs{URL: "http://a.test/?to=http://denied.test/"}), "the gate said no")
	want(t, call(t, w.fetch, fetchArgs{URL: "http://a.test/?to=file:///etc/passwd"}), "not an http")
	w = newWorld(t, func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, "/", http.StatusFound) })
	want(t, call(t, w.fetch, fetchArgs{URL: "http://a.test/"}), "after 5 redirects")
}

func TestBodiesBecomeText(t *testing.T) {
	for _, c := range []struct{ kind, body, want string }{
		{"text/html", `<meta charset=latin1><script>x()</script><h1>Caf` + "\xe9" + `</h1><a href=../b>a_b</a>`, "# Café\n\n[a_b](http://a.test/b)"},
		{"text/html", "<table><tr><th>a<th>b<tr><td>1<td>2</table>", "| 1 | 2 |"},
		{"text/html", strings.Repeat("<blockquote>", 400) + "deep", "\n" + strings.Repeat("> ", 16) + "deep"},
		{"text/plain; charset=binary", "café", "café"},
		{"text/plain; charset=shift_jis", "\x93\xfa\x96\x7b", "日本"},
		{"application/json", strings.Repeat(" ", 2000) + `"é"`, `"é"`},
		{"image/png", "\x89PNG\x00", "5 bytes of binary"},
		{"text/plain", strings.Repeat("x", maxBody+9), "first 5 MB"},
	} {
		w := newWorld(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", c.kind)
			io.WriteString(w, c.body)
		})
		want(t, call(t, w.fetch, fetchArgs{URL: "http://a.test/x/y"}), c.want)
	}
}

func TestSecretsAreNotSent(t *testing.T) {
	w := newWorld(t, redirect)
	for _, args := range []fetchArgs{
		{URL: "http://a.test/" + password},
		{URL: "http://a.test/%63" + password[1:]},
		{URL: "http://a.test/", Method: "post", Body: "p=" + url.QueryEscape(password)},
		{URL: "http://a.test/", Headers: map[string]string{"X-Key": password}},
	} {
		want(t, call(t, w.fetch, args), "holds a secret")
	}
	want(t, call(t, w.search, searchArgs{Query: password}), "holds a secret")
	if w.dialled != nil {
		t.Errorf("dialled %q", w.dialled)
	}
}

func TestSearchBackEnds(t *testing.T) {
	w := newWorld(t, func(w http.ResponseWriter, r *http.Request) {
		var asked struct{ Query string }
		if json.NewDecoder(r.Body).Decode(&asked) == nil {
			fmt.Fprintf(w, `{"results":[{"title":%q,"url":"u1","snippet":"s"},{"url":"u2"}]}`, asked.Query)
			return
		}
		fmt.Fprintf(w, `{"Heading":%q,"AbstractText":"a","AbstractURL":"u","RelatedTopics":[{"Topics":[{"Text":"t","FirstURL":"v"}]}]}`, r.Host+" "+r.FormValue("q"))
	})
	want(t, call(t, w.search, searchArgs{Query: "a&b"}), "1. api.duckduckgo.com a&b\nu\na\n\n2. t\nv")
	w.SearchEndpoint = "http://inner.test/search"
	if got := call(t, w.search, searchArgs{Query: "q", MaxResults: 1}); got != "1. q\nu1\ns" {
		t.Errorf("got %q", got)
	}
}

func BenchmarkDeepPage(b *testing.B) {
	page := strings.Repeat("<blockquote><ul><li>text", 160) + strings.Repeat("more text<br>", 20_000)
	for b.Loop() {
		if _, err := markdown(b.Context(), page, &url.URL{}); err != nil {
			b.Fatal(err)
		}
	}
}
