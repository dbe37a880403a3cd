//go:build linux

package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

func TestTheHostsListenersAreOutOfReach(t *testing.T) {
	eachBackend(t, func(r *rig) {
		addresses := [][2]string{{"tcp", "127.0.0.1:0"}, {"unix", r.home + "/agent.sock"}, {"unix", r.root + "/agent.sock"}, {"unix", "@" + r.base}}
		for i, a := range addresses {
			listener, err := net.Listen(a[0], a[1])
			r.must(err)
			defer listener.Close()
			addresses[i][1] = listener.Addr().String()
		}
		for _, a := range addresses {
			r.fails("$SELF probe send " + a[0] + " " + a[1])
		}
		udp, err := net.ListenPacket("udp", "127.0.0.1:0")
		r.must(err)
		defer udp.Close()
		r.run("$SELF probe send udp " + udp.LocalAddr().String())
		r.must(udp.SetReadDeadline(time.Now().Add(20 * time.Millisecond)))
		if _, _, err := udp.ReadFrom(make([]byte, 32)); err == nil {
			r.Error("a datagram got out")
		}
	})
}

func (r *rig) needsLandlock(version int) {
	if r.is(Landlock) && landlockVersion() < version {
		r.Skipf("needs Landlock %d", version)
	}
}

func TestAPortIsGrantedSingly(t *testing.T) {
	eachBackend(t, func(r *rig) {
		r.needsLandlock(landlockTCP)
		database, port := r.server(says("rows"))
		other, _ := r.server(says("other"))
		block := r.fails("$SELF probe get " + database.URL)
		if !slices.Equal(block.Grant.Ports, []int{port}) {
			r.Fatalf("got %+v", block)
		}
		r.sandbox.Grant(block.Grant)
		r.contains(r.succeeds("$SELF probe get "+database.URL), "rows")
		r.fails("$SELF probe get " + other.URL)
	})
}

func TestASocketIsGrantedSingly(t *testing.T) {
	eachBackend(t, func(r *rig) {
		r.needsLandlock(landlockSockets)
		for _, name := range []string{"/db.sock", "/other.sock"} {
			listener, err := net.Listen("unix", r.home+name)
			r.must(err)
			defer listener.Close()
		}
		block := r.fails("$SELF probe send unix ~/db.sock")
		r.sandbox.Grant(block.Grant)
		r.succeeds("$SELF probe send unix ~/db.sock")
		r.fails("$SELF probe send unix ~/other.sock")
	})
}

func TestACommandsOwnSocketWorks(t *testing.T) {
	eachBackend(t, func(r *rig) {
		r.needsLandlock(landlockSockets)
		r.start(r.Context(), "$SELF probe serve unix $TMPDIR/own.sock > log 2>&1", nil)
		r.awaitFile("log")
		r.succeeds("$SELF probe send unix $TMPDIR/own.sock")
	})
}

func TestADevServerIsForwarded(t *testing.T) {
	eachBackend(t, func(r *rig) {
		if r.is(Landlock) {
			r.contains(r.fails("$SELF probe serve tcp 127.0.0.1:0").Reason, "Landlock")
			return
		}
		r.start(r.Context(), "$SELF probe serve tcp :23117 > log 2>&1", nil)
		r.awaitFile("log")
		r.writable = false // Another view shares the loopback.
		r.contains(r.succeeds("$SELF probe get http://localhost:23117"), "hello from inside")
		url := regexp.MustCompile(`http://\S+`)
		r.await("the notice", func() bool { return url.MatchString(r.noticed()) })
		r.contains(r.user("$SELF probe get "+url.FindString(r.noticed())), "hello from inside")
	})
}

// A world is a made-up internet, in which every address leads to one server of the test's.
type world struct {
	mu                       sync.Mutex
	asked, resolved, dialled []string
}

func (r *rig) world(handler http.Handler, granted ...string) *world {
	r.needsLandlock(landlockTCP)
	server, _ := r.server(handler)
	w := &world{}
	note := func(list *[]string, entry string) {
		w.mu.Lock()
		defer w.mu.Unlock()
		*list = append(*list, entry)
	}
	r.Approve = func(_ context.Context, host Host) error {
		if note(&w.asked, host.Name); !slices.Contains(granted, host.Name) {
			return errors.New("the user said no")
		}
		return nil
	}
	r.Resolve = func(_ context.Context, _, name string) ([]netip.Addr, error) {
		if note(&w.resolved, name); strings.HasPrefix(name, "inner.") {
			return []netip.Addr{netip.MustParseAddr("10.0.0.7")}, nil
		}
		return []netip.Addr{netip.MustParseAddr("203.0.113.7")}, nil
	}
	r.Dial = func(_ context.Context, _, address string) (net.Conn, error) {
		note(&w.dialled, address)
		return net.Dial("tcp", server.Listener.Addr().String())
	}
	return w
}

func (w *world) String() string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return fmt.Sprint("asked ", w.asked, " resolved ", slices.Compact(w.resolved), " dialled ", slices.Compact(w.dialled))
}

func TestAHostIsAskedForOnce(t *testing.T) {
	eachBackend(t, func(r *rig) {
		w := r.world(says("package"), "registry.test")
		const get = "$SELF probe get http://Registry.test/a"
		r.contains(r.succeeds(get+" & "+get+" & wait; "+get), "packagepackagepackage")
		r.contains(r.fails("$SELF probe get https://other.test").Reason, "other.test was not granted: the user said no")
		r.contains(w.String(), "asked [registry.test other.test] resolved [registry.test] dialled [203.0.113.7:80]")
	})
}

// tunnel asks a proxy for a tunnel and returns what a request through it gets.
func (r *rig) tunnel(target string) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	r.must(err)
	p := newProxy(r.Options)
	defer p.close()
	go p.serve(listener)
	conn, err := net.Dial("tcp", listener.Addr().String())
	r.must(err)
	defer conn.Close()
	fmt.Fprintf(conn, "CONNECT %s HTTP/1.1\r\nHost: x\r\nConnection: close\r\n\r\nGET / HTTP/1.0\r\n\r\n", target)
	reply, _ := io.ReadAll(conn)
	return string(reply)
}

func TestPrivateAddressesNeedTheirOwnGrant(t *testing.T) {
	r := &rig{TB: t}
	r.Hosts = []string{"*"}
	w := r.world(says("reached"))
	for _, target := range []string{"inner.test:443", "10.0.0.7:443", "127.0.0.1:1", "[::ffff:10.0.0.7]:1", "[64:ff9b::a00:7]:1", "0.0.0.0:1", "[fe80::7]:1", "2130706433:1", "*.test:1"} {
		r.contains(r.tunnel(target), "403")
	}
	r.contains(w.String(), "dialled []")
	r.contains(r.tunnel("outer.test:443"), "reached")
	r.Hosts = []string{"*.test", "10.0.0.7:443"}
	r.contains(r.tunnel("inner.test:443"), "reached")
	r.contains(r.tunnel("inner.test:22"), "403")
	r.contains(r.tunnel("nottest:443"), "403")
}

func TestTheUsersProxyIsHonoured(t *testing.T) {
	eachBackend(t, func(r *rig) {
		const address = "http://me:made-up-password@10.0.0.9:3128"
		r.Environ = r.Environ.With("HTTP_PROXY="+address, "https_proxy="+address, "NO_PROXY=direct.test")
		w := r.world(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
			seen := fmt.Sprint(request.Method, " ", request.RequestURI, " ", request.Header.Get("Proxy-Authorization") != "")
			conn, buffered, _ := http.NewResponseController(w).Hijack()
			defer conn.Close()
			if fmt.Fprint(conn, "HTTP/1.0 200 OK\r\n\r\n", seen); request.Method == http.MethodConnect {
				_, _ = http.ReadRequest(buffered.Reader)
			}
		}), "registry.test", "direct.test")
		r.contains(r.succeeds("$SELF probe get http://registry.test/a"), "GET http://registry.test/a true")
		r.contains(r.tunnel("registry.test:443"), "CONNECT registry.test:443 true")
		r.contains(r.succeeds("$SELF probe get http://direct.test/a"), "GET /a false")
		r.contains(w.String(), "dialled [10.0.0.9:3128 203.0.113.7:80]")
		if strings.Contains(r.succeeds("env"), "made-up-password") {
			r.Error("commands see the proxy's password")
		}
	})
}

func TestAQuestionEndsWithItsCommand(t *testing.T) {
	eachBackend(t, func(r *rig) {
		r.world(says("package"))
		asked, withdrawn := make(chan struct{}), make(chan struct{})
		r.Approve = func(ctx context.Context, _ Host) error {
			select {
			case <-withdrawn:
				return nil
			case asked <- struct{}{}:
			}
			<-ctx.Done()
			close(withdrawn)
			return ctx.Err()
		}
		ctx, cancel := context.WithCancel(r.Context())
		p := r.start(ctx, "$SELF probe get https://registry.test", nil)
		<-asked
		cancel()
		_, _ = p.Wait()
		<-withdrawn
		r.contains(r.succeeds("$SELF probe get http://registry.test"), "package")
	})
}
