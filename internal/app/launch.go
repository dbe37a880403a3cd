package app

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"belay/internal/config"
	"belay/internal/disk"
	"belay/internal/printable"
	"belay/internal/proc"
	"belay/internal/route"
)

const (
	llamaProgram = "llama-server"
	// launchTimeout bounds the wait for a server to load its model.
	launchTimeout = 10 * time.Minute
)

// HasLlama reports whether llama-server is installed.
func (h Host) HasLlama() bool {
	_, err := h.Env.LookPath(llamaProgram)
	return err == nil
}

// models returns the router's settings, with the setting gguf spelt out as a model that has a launch command.
func (h Host) models(settings *config.Loaded) config.Models {
	s := settings.Models
	if s.GGUF == "" {
		return s
	}
	const usualWindow = 32768
	alias := strings.TrimSuffix(filepath.Base(s.GGUF), filepath.Ext(s.GGUF))
	name := "llamacpp/" + alias
	profile := s.PerModel[name]
	if profile.Launch == nil {
		window := fmt.Sprint(cmp.Or(s.ContextTokens, profile.ContextTokens, usualWindow))
		profile.Launch = []string{
			llamaProgram, "--model", h.Typed(s.GGUF), "--alias", alias, "--host", "127.0.0.1", "--port", route.PortWord, "--ctx-size", window, "--jinja",
		}
	}
	s.PerModel = map[string]config.ModelSettings{}
	maps.Copy(s.PerModel, settings.PerModel)
	s.PerModel[name] = profile
	flagged := func(key string) bool { return settings.Origin(key).Layer == config.FromFlag }
	if s.Model+s.Provider+s.BaseURL == "" || flagged("gguf") && !flagged("model") {
		s.Model, s.Provider, s.BaseURL = name, "", ""
	}
	return s
}

// ModelServers are those that one process has started. Its routers share them,
// so that a model is loaded once. The zero value is ready.
type ModelServers struct {
	mu      sync.Mutex
	running map[string]*modelServer
}

type modelServer struct {
	route.Launched
	runner *proc.Local
	ended  chan struct{}
}

// Close stops them all.
func (m *ModelServers) Close() (err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, server := range m.running {
		err = errors.Join(err, server.runner.Close())
	}
	return err
}

// A launcher starts the model servers of one router.
type launcher struct {
	Host
	home string
	// untrusted are the folders that must not supply the program.
	untrusted []string
}

// launch returns once the server has loaded its model. ctx bounds only that wait.
func (l launcher) launch(ctx context.Context, command route.Launch) (route.Launched, error) {
	servers, id := l.ModelServers, fmt.Sprintf("%q", command.Argv)
	servers.mu.Lock()
	defer servers.mu.Unlock()
	if server := servers.running[id]; server != nil {
		return server.Launched, nil
	}
	log := filepath.Join(l.home, "model-servers", projectKey(command.Model)+".log")
	server, err := l.start(context.WithoutCancel(ctx), command, log)
	if err != nil {
		return route.Launched{}, err
	}
	if err := server.await(ctx); err != nil {
		err = errors.Join(err, server.runner.Close())
		output, _ := disk.ReadText(log) // its path is given either way
		return route.Launched{}, fmt.Errorf("%w; see %s\n%s", err, log, strings.TrimSpace(printable.Tail(output, 300)))
	}
	if servers.running == nil {
		servers.running = map[string]*modelServer{}
	}
	servers.running[id] = server
	return server.Launched, nil
}

func (l launcher) start(ctx context.Context, command route.Launch, logPath string) (*modelServer, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	s := &modelServer{runner: proc.NewLocal(command.Env), ended: make(chan struct{})}
	s.Address, s.Key = listener.Addr().String(), rand.Text()
	if err := errors.Join(listener.Close(), os.MkdirAll(filepath.Dir(logPath), disk.DirMode)); err != nil {
		return nil, err
	}
	log, err := os.OpenFile(logPath, os.O_WRONLY|os.O_CREATE|os.O_TRUNC|os.O_APPEND, disk.FileMode)
	if err != nil {
		return nil, err
	}
	defer log.Close() // the process has its own handle
	spec := proc.Spec{Dir: l.home, Untrusted: l.untrusted, Stdout: log, Stderr: log}
	_, port, _ := strings.Cut(s.Address, ":")
	for _, word := range command.Argv {
		if strings.HasPrefix(word, "~/") {
			word = l.Typed(word)
		}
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
func (s *modelServer) await(ctx context.Context) error {
	ctx, cancel := context.WithTimeoutCause(ctx, launchTimeout, fmt.Errorf("it was not ready after %s", launchTimeout))
	defer cancel()
	client := &http.Client{Transport: &http.Transport{DisableKeepAlives: true}, Timeout: time.Second}
	for {
		if response, err := client.Get("http://" + s.Address + "/health"); err == nil {
			if _ = response.Body.Close(); response.StatusCode != http.StatusServiceUnavailable {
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
