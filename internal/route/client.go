package route

import (
	"crypto/tls"
	"crypto/x509"
	"net"
	"net/http"
	"net/url"
	"time"

	"belay/internal/disk"
	"belay/internal/hosts"
)

const connectTimeout = 20 * time.Second

// newClient returns the one HTTP client of a router. It has no overall
// timeout, because a reply may stream for as long as it likes.
func (o Options) newClient() (*http.Client, error) {
	roots, err := o.roots()
	if err != nil {
		return nil, err
	}
	dial, proxy := o.Dial, hosts.Proxy(o.Env.Get)
	if dial == nil {
		dial = (&net.Dialer{Timeout: connectTimeout}).DialContext
	}
	return &http.Client{
		Transport: &http.Transport{
			Proxy:               func(req *http.Request) (*url.URL, error) { return proxy(req.URL) },
			DialContext:         dial,
			TLSClientConfig:     &tls.Config{RootCAs: roots},
			TLSHandshakeTimeout: connectTimeout,
			ForceAttemptHTTP2:   true,
			HTTP2:               &http.HTTP2Config{SendPingTimeout: 30 * time.Second},
			MaxIdleConnsPerHost: defaultInFlight,
			IdleConnTimeout:     90 * time.Second,
		},
		// A redirect could take the key to another host.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}, nil
}

// Transport returns a transport of the caller's own, with the router's proxies
// and certificate authorities.
func (r *Router) Transport() (*http.Transport, error) {
	client, err := r.client()
	if err != nil {
		return nil, err
	}
	return client.Transport.(*http.Transport).Clone(), nil
}

// Authorities returns the certificate authorities of [Router.Transport], or nil for the system's alone.
func (r *Router) Authorities() (*x509.CertPool, error) { return r.opts.roots() }

// roots returns the system's authorities with the configured ones. With none
// configured it returns nil, so the system's are read only for an https request.
func (o Options) roots() (*x509.CertPool, error) {
	if len(o.Settings.CAFiles) == 0 {
		return nil, nil
	}
	pool, err := x509.SystemCertPool()
	if err != nil {
		return nil, setupErrorf("read the system's certificates: %v", err)
	}
	for _, path := range o.Settings.CAFiles {
		text, err := ReadCAFile(o.Home, path)
		if err != nil {
			return nil, setupErrorf("caFiles: %v", err)
		}
		if !pool.AppendCertsFromPEM([]byte(text)) {
			return nil, setupErrorf("caFiles: %s holds no PEM certificate", path)
		}
	}
	return pool, nil
}

// ReadCAFile returns the text of an entry of caFiles. A relative path starts at belay's home.
func ReadCAFile(home, path string) (string, error) {
	const largest = 16 << 20
	return disk.ReadBounded(disk.Abs(home, path), largest)
}
