// Package launch starts the servers of models that have a launch command, and stops them.
package launch

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"belay/internal/disk"
	"belay/internal/printable"
	"belay/internal/proc"
	"belay/internal/route"
)

// loadTimeout bounds the wait for a server to load its model.
const loadTimeout = 10 * time.Minute

// Servers are those that one process has started. Its routers share them,
// so that a model is loaded once. The zero value is ready.
type Servers struct {
	// slots has a *slot for each command, so that no model waits for another to load.
	slots sync.Map
}

type slot struct {
	sync.Mutex
	// server is nil until one has been ready.
	server *server
	closed bool
}

type server struct {
	route.Launched
	runner *proc.Local
	ended  chan struct{}
}

// Close stops them all.
func (all *Servers) Close() (err error) {
	for _, value := range all.slots.Range {
		own := value.(*slot)
		own.Lock()
		own.closed = true
		if own.server != nil {
			err = errors.Join(err, own.server.runner.Close())
		}
		own.Unlock()
	}
	return err
}

// A Place says where a server runs.
type Place struct {
	// Dir is its working folder, and Log the file of its output.
	Dir, Log string
	// Untrusted are the folders that must not supply the program.
	Untrusted []string
}

// Start returns once the command's server has loaded its model. ctx bounds only
// that wait. A server that has ended is started again, at its address and with its key.
func (all *Servers) Start(ctx context.Context, command route.Launch, place Place) (route.Launched, error) {
	value, _ := all.slots.LoadOrStore(fmt.Sprintf("%q", command.Argv), &slot{})
	own := value.(*slot)
	own.Lock()
	defer own.Unlock()
	if own.closed {
		return route.Launched{}, proc.ErrClosed
	}
	at := route.Launched{Address: "127.0.0.1:0", Key: rand.Text()}
	if s := own.server; s != nil {
		select {
		case <-s.ended:
			at = s.Launched
			_ = s.runner.Close() // what it left behind may hold the port
		default:
			return s.Launched, nil
		}
	}
	s, err := start(context.WithoutCancel(ctx), command, place, at)
	if err != nil {
		return route.Launched{}, err
	}
	if err := s.await(ctx); err != nil {
		err = errors.Join(err, s.runner.Close())
		output, _ := disk.ReadText(place.Log) // its path is given either way
		return route.Launched{}, fmt.Errorf("%w; see %s\n%s", err, place.Log, strings.TrimSpace(printable.Tail(output, 300)))
	}
	own.server = s
	return s.Launched, nil
}

func start(ctx context.Context, command route.Launch, place Place, at route.Launched) (*server, error) {
	listener, err := net.Listen("tcp", at.Address) // no request must go to a stranger who has taken it
	if err != nil {
		return nil, err
	}
	s := &server{runner: proc.NewLocal(command.Env), ended: make(chan struct{})}
	s.Address, s.Key = listener.Addr().String(), at.Key
	if err := errors.Join(listener.Close(), os.MkdirAll(filepath.Dir(place.Log), disk.DirMode)); err != nil {
		return nil, err
	}
	if at.Address == s.Address {
		_ = os.Rename(place.Log, place.Log+".old") // it says why the last one ended
	}
	log, err := os.OpenFile(place.Log, os.O_WRONLY|os.O_CREATE|os.O_TRUNC|os.O_APPEND, disk.FileMode)
	if err != nil {
		return nil, err
	}
	defer log.Close() // the process has its own handle
	spec := proc.Spec{Dir: place.Dir, Untrusted: place.Untrusted, Tied: true, Stdout: log, Stderr: log}
	_, port, _ := strings.Cut(s.Address, ":")
	for _, word := range command.Argv {
		spec.Argv = append(spec.Argv, strings.ReplaceAll(word, route.PortWord, port))
	}
	for _, variable := range command.KeyVariables {
		spec.Env = append(spec.Env, variable+"="+s.Key)
	}
	process, err := s.runner.Start(ctx, spec)
	if err != nil {
		return nil, err
	}
	go func() {
		defer close(s.ended)
		_, _ = process.Wait() // the log says why it ended
	}()
	return s, nil
}

// await waits for any answer but 503, which llama-server gives while it loads.
func (s *server) await(ctx context.Context) error {
	ctx, cancel := context.WithTimeoutCause(ctx, loadTimeout, fmt.Errorf("it was not ready after %s", loadTimeout))
	defer cancel()
	client := &http.Client{Transport: &http.Transport{DisableKeepAlives: true}, Timeout: time.Second}
	for {
		if response, err := client.Get("http://" + s.Address + "/health"); err == nil {
			_ = response.Body.Close()
			if response.StatusCode != http.StatusServiceUnavailable {
				return nil
			}
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-s.ended:
			return errors.New("it ended before it was ready")
		case <-time.After(100 * time.Millisecond):
		}
	}
}
