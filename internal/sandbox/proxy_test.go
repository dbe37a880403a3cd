package sandbox

import (
	"context"
	"crypto/x509"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"testing"

	"belay/internal/proc"
)

func TestTheUsersAuthoritiesVouchForTheirProxy(t *testing.T) {
	upstream := httptest.NewTLSServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer upstream.Close()
	authorities := x509.NewCertPool()
	authorities.AddCert(upstream.Certificate())
	p := newProxy(Options{
		Environ:     proc.Env{"ALL_PROXY=https://example.com:3128"}, // the name in the test server's certificate
		Authorities: func() (*x509.CertPool, error) { return authorities, nil },
		Approve:     func(context.Context, Host) error { return nil },
		Resolve:     func(context.Context, string, string) ([]netip.Addr, error) { return nil, &net.DNSError{} },
		Dial: func(context.Context, string, string) (net.Conn, error) {
			return net.Dial("tcp", upstream.Listener.Addr().String())
		},
	})
	defer p.close()

	plain := httptest.NewRecorder()
	if p.ServeHTTP(plain, httptest.NewRequest(http.MethodGet, "http://registry.test/", nil)); plain.Code != http.StatusOK {
		t.Errorf("a plain request got %d: %s", plain.Code, plain.Body)
	}
	route, err := p.route(t.Context(), &url.URL{Scheme: "https", Host: "registry.test:443"})
	if err != nil {
		t.Fatal(err)
	}
	tunnel, err := route.dial(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	tunnel.Close()
}
