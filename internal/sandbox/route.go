package sandbox

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"

	socks "golang.org/x/net/proxy"
)

// A route leads to a granted target: through the user's own proxy, or straight
// to the addresses that were checked, so that a second look-up cannot change them.
type route struct {
	target    string
	addresses []string
	upstream  *url.URL
	connect   func(ctx context.Context, network, address string) (net.Conn, error)
	// authorities vouch for an upstream proxy that speaks TLS.
	authorities *x509.CertPool
}

// dialFirstHop connects to the upstream proxy, which is at address, or else to the target.
func (r route) dialFirstHop(ctx context.Context, network, address string) (conn net.Conn, err error) {
	if r.upstream != nil {
		return r.connect(ctx, network, address)
	}
	err = fmt.Errorf("%s has no address", r.target)
	for _, address := range r.addresses {
		if conn, err = r.connect(ctx, network, address); err == nil {
			break
		}
	}
	return conn, err
}

// Dial is for the SOCKS client.
func (r route) Dial(network, address string) (net.Conn, error) {
	return r.connect(context.Background(), network, address)
}

func (r route) dial(ctx context.Context) (net.Conn, error) {
	switch {
	case r.upstream == nil:
		return r.dialFirstHop(ctx, "tcp", r.target)
	case strings.HasPrefix(r.upstream.Scheme, "socks"):
		dialer, err := socks.FromURL(r.upstream, r)
		if err != nil {
			return nil, err
		}
		return dialer.Dial("tcp", r.target)
	}
	conn, err := r.connect(ctx, "tcp", net.JoinHostPort(r.upstream.Hostname(), cmp.Or(r.upstream.Port(), r.upstream.Scheme)))
	if err != nil {
		return nil, err
	}
	if r.upstream.Scheme == "https" {
		conn = tls.Client(conn, &tls.Config{ServerName: r.upstream.Hostname(), RootCAs: r.authorities})
	}
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	if err := r.askForTunnel(conn); err != nil {
		conn.Close()
		return nil, fmt.Errorf("the proxy at %s: %w", r.upstream.Host, err)
	}
	return conn, nil
}

func (r route) askForTunnel(conn net.Conn) error {
	request := &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: r.target}, Host: r.target, Header: http.Header{}}
	if user := r.upstream.User; user != nil {
		password, _ := user.Password()
		request.Header.Set("Proxy-Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(user.Username()+":"+password)))
	}
	if err := request.Write(conn); err != nil {
		return err
	}
	response, err := http.ReadResponse(bufio.NewReader(byteByByte{conn}), request) //nolint:bodyclose // The body is the tunnel.
	if err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("it answered %s", response.Status)
	}
	return err
}

// byteByByte keeps a buffer from reading past the header, into the tunnel.
type byteByByte struct{ net.Conn }

func (b byteByByte) Read(data []byte) (int, error) { return b.Conn.Read(data[:1]) }
