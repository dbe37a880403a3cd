package sandbox

import (
	"context"
	"fmt"
	"io"
	"maps"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"sync"
	"time"

	"belay/internal/event"
)

// serverPoll is how often servers are looked for while something runs.
const serverPoll = 250 * time.Millisecond

func loopback(port int) string { return "127.0.0.1:" + strconv.Itoa(port) }

// openPorts makes ports of the host's loopback answer on the sandbox's.
func (h *helper) openPorts(ports []int) error {
	for _, port := range ports {
		if _, open := h.opened.Load(port); open {
			continue
		}
		h.opened.Store(port, true)
		listener, err := h.listen(port)
		if err != nil {
			h.opened.Delete(port)
			return fmt.Errorf("grant port %d: %w", port, err)
		}
		go relay(h.alive, listener, func() (net.Conn, error) { return net.Dial("tcp", "localhost:"+strconv.Itoa(port)) })
	}
	return nil
}

// forwardServers makes the servers inside answer on the host's loopback, for as long as they listen.
func (h *helper) forwardServers(g *guard, notify event.Sink) {
	forwarded := map[uint16]context.CancelFunc{}
	for {
		var due <-chan time.Time // an idle sandbox sets no timer
		begun := g.begun
		if len(forwarded) > 0 || g.busy() {
			due, begun = time.After(serverPoll), nil
		}
		select {
		case <-h.alive.Done():
			return
		case <-begun:
			continue
		case <-due:
		}
		servers := h.servers()
		maps.DeleteFunc(forwarded, func(port uint16, stop context.CancelFunc) bool {
			_, listens := servers[port]
			if !listens {
				stop()
			}
			return !listens
		})
		for _, port := range slices.Sorted(maps.Keys(servers)) {
			if forwarded[port] == nil {
				forwarded[port] = h.forward(servers[port], notify)
			}
		}
	}
}

// servers leaves out those whose port the kernel picked: they belong to tests.
func (h *helper) servers() map[uint16]netip.AddrPort {
	const firstEphemeral = 32768
	answer, _, _ := h.link.call(request{Servers: true})
	servers := map[uint16]netip.AddrPort{}
	for _, server := range answer.Servers {
		if _, granted := h.opened.Load(int(server.Port())); !granted && server.Port() < firstEphemeral {
			servers[server.Port()] = server
		}
	}
	return servers
}

func (h *helper) forward(server netip.AddrPort, notify event.Sink) context.CancelFunc {
	ctx, stop := context.WithCancel(h.alive)
	listener, err := net.Listen("tcp", loopback(int(server.Port())))
	if err != nil {
		listener, err = net.Listen("tcp", loopback(0))
	}
	if err != nil {
		notify(event.Warnf("the server on port %d in the sandbox cannot be forwarded: %v", server.Port(), err))
		return stop
	}
	context.AfterFunc(ctx, func() { listener.Close() })
	go relay(ctx, listener, func() (net.Conn, error) {
		_, files, err := h.link.call(request{Dial: server.String()})
		if err != nil {
			return nil, err
		}
		defer closeFiles(files)
		return net.FileConn(files[0])
	})
	notify(event.Notef("The server on port %d in the sandbox is at http://localhost:%d", server.Port(), listener.Addr().(*net.TCPAddr).Port))
	return stop
}

// relay joins each of a listener's connections to a new one.
func relay(ctx context.Context, listener net.Listener, dial func() (net.Conn, error)) {
	for {
		near, err := listener.Accept()
		if err != nil {
			return
		}
		go func() {
			if far, err := dial(); err == nil {
				splice(ctx, near, far)
			}
			near.Close()
		}()
	}
}

// splice copies both ways until both sides have finished or ctx ends, and closes them.
func splice(ctx context.Context, a, b net.Conn) {
	closeBoth := func() { a.Close(); b.Close() }
	defer closeBoth()
	defer context.AfterFunc(ctx, closeBoth)()
	var copies sync.WaitGroup
	for _, pair := range [][2]net.Conn{{a, b}, {b, a}} {
		copies.Go(func() {
			_, err := io.Copy(pair[0], pair[1])
			if half, ok := pair[0].(interface{ CloseWrite() error }); err != nil || !ok || half.CloseWrite() != nil {
				closeBoth()
			}
		})
	}
	copies.Wait()
}
