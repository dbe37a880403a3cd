package sandbox

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/netip"
	"net/url"
	"strings"
	"sync"
	"time"

	"belay/internal/hosts"
)

// A proxy is the commands' only way to other hosts.
type proxy struct {
	options  Options
	upstream func(*url.URL) (*url.URL, error)
	server   *http.Server
	// open ends when the sandbox closes.
	open  context.Context
	close func()

	mu sync.Mutex
	// verdicts are asked for once. A refusal holds until the next command.
	verdicts map[Host]func() error
	refused  []Host
	refusals []Refusal
}

func newProxy(options Options) *proxy {
	if options.Resolve == nil {
		options.Resolve = net.DefaultResolver.LookupNetIP
	}
	if options.Dial == nil {
		options.Dial = (&net.Dialer{Timeout: 30 * time.Second}).DialContext
	}
	p := &proxy{options: options, upstream: hosts.Proxy(options.Environ.Get), verdicts: map[Host]func() error{}}
	p.server = &http.Server{Handler: p, ErrorLog: log.New(io.Discard, "", 0)}
	open, cancel := context.WithCancel(context.Background())
	p.open, p.close = open, func() { cancel(); p.server.Close() }
	return p
}

func (p *proxy) serve(listener net.Listener) { _ = p.server.Serve(listener) }

func (p *proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	target := &url.URL{Scheme: cmp.Or(r.URL.Scheme, "https"), Host: r.URL.Host}
	route, err := p.route(r.Context(), target)
	switch {
	case err != nil:
		http.Error(w, "belay's sandbox: "+err.Error(), http.StatusForbidden)
	case r.Method == http.MethodConnect:
		p.tunnel(w, r, route)
	default:
		(&httputil.ReverseProxy{
			Rewrite: func(r *httputil.ProxyRequest) { r.Out.URL.RawQuery = r.In.URL.RawQuery }, FlushInterval: -1, ErrorLog: p.server.ErrorLog,
			Transport: &http.Transport{
				Proxy: http.ProxyURL(route.upstream), DialContext: route.dialFirstHop, DisableKeepAlives: true, DisableCompression: true,
				TLSClientConfig: &tls.Config{RootCAs: route.authorities},
			},
			ErrorHandler: func(w http.ResponseWriter, _ *http.Request, err error) {
				http.Error(w, err.Error(), http.StatusBadGateway)
			},
		}).ServeHTTP(w, r)
	}
}

func (p *proxy) tunnel(w http.ResponseWriter, r *http.Request, route route) {
	far, err := route.dial(r.Context())
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadGateway)
		return
	}
	near, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		far.Close()
		return
	}
	io.WriteString(near, "HTTP/1.1 200 OK\r\n\r\n")
	_, _ = io.CopyN(far, buffered, int64(buffered.Reader.Buffered())) // A failure shows again below.
	splice(p.open, near, far)
}

// route gets consent for a target and for each private address behind it. The
// name is judged before it is looked up, since a look-up carries data out too.
func (p *proxy) route(ctx context.Context, target *url.URL) (r route, err error) {
	name := strings.ToLower(strings.TrimSuffix(target.Hostname(), "."))
	port := cmp.Or(target.Port(), map[string]string{"http": "80", "https": "443"}[target.Scheme])
	r = route{target: net.JoinHostPort(name, port), connect: p.options.Dial}
	if r.upstream, err = p.upstream(target); err != nil {
		return r, err
	}
	if r.upstream != nil && r.upstream.Scheme == "https" {
		if r.authorities, err = p.options.Authorities(); err != nil {
			return r, err
		}
	}
	addresses, err := p.lookUp(ctx, name)
	if _, unknown := errors.AsType[*net.DNSError](err); err != nil && (!unknown || r.upstream == nil) {
		return r, err // Behind a proxy, only the proxy may know the name.
	}
	for _, ip := range addresses {
		address := net.JoinHostPort(ip.Unmap().String(), port)
		if hosts.IsPrivate(ip) {
			if err = p.consent(ctx, Host{Name: address, Private: true}); err != nil {
				continue
			}
		}
		r.addresses = append(r.addresses, address)
	}
	if len(addresses) > 0 && (r.addresses == nil || r.upstream != nil && len(r.addresses) < len(addresses)) {
		return r, cmp.Or(err, fmt.Errorf("%s also has a private address", name))
	}
	return r, nil
}

func (p *proxy) lookUp(ctx context.Context, name string) ([]netip.Addr, error) {
	ip, err := netip.ParseAddr(name)
	switch {
	case err == nil && hosts.IsPrivate(ip):
		return []netip.Addr{ip}, nil
	case err == nil:
		return []netip.Addr{ip}, p.consent(ctx, Host{Name: name})
	case !hosts.IsName(name):
		return nil, fmt.Errorf("%q is not a host name", name)
	}
	if err := p.consent(ctx, Host{Name: name}); err != nil {
		return nil, err
	}
	return p.options.Resolve(ctx, "ip", name)
}
