package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"belay/internal/disk"
	"belay/internal/proc"
	"belay/internal/secret"
)

// helperFlag marks the helper's process. A program that forgot to call [Main]
// rejects it as an unknown flag.
const helperFlag = "--sandbox-helper"

// A helper is belay's end of the helper process.
type helper struct {
	backend Backend
	link    *link
	// alive ends when the process does.
	alive context.Context
	temp  string
	// env and caches are common to all views.
	env       proc.Env
	caches    []rule
	proxyPort int
	views     map[scope]*view
	opened    sync.Map // the host's ports that have a listener inside
}

func startHelper(backend Backend, options Options, proxy *proxy) (*helper, error) {
	conn, far, err := socketPair()
	if err != nil {
		return nil, err
	}
	process, err := spawnHelper(backend, far)
	far.Close()
	if err != nil {
		conn.Close()
		return nil, err
	}
	alive, ended := context.WithCancel(context.Background())
	go func() {
		_, _ = process.Wait() // Its status says nothing that the link does not.
		ended()
	}()
	h := &helper{backend: backend, link: newLink(conn), alive: alive, views: map[scope]*view{}}
	if err := h.setUp(options, proxy); err != nil {
		h.close()
		return nil, err
	}
	return h, nil
}

func (h *helper) setUp(options Options, proxy *proxy) (err error) {
	// The user's TMPDIR comes second: it may be long, or inside the workspace.
	if h.temp, err = os.MkdirTemp("/tmp", "belay-"); err != nil {
		if h.temp, err = os.MkdirTemp(options.Environ.Get("TMPDIR"), "belay-"); err != nil {
			return err
		}
	}
	h.temp = disk.Canonical(h.temp)
	// Commands get a folder within, so that its mode is not what keeps others out.
	if err := errors.Join(os.Mkdir(h.tempDir(), disk.DirMode), os.Chmod(h.tempDir(), fs.ModeSticky|fs.ModePerm)); err != nil {
		return err
	}
	caches := findCaches(options)
	answer, _, err := h.link.call(request{SetUp: &setUp{h.backend, h.temp, options.Store, caches.overlays()}})
	if err != nil {
		return err
	}
	listener, err := h.listen(0)
	if err != nil {
		return err
	}
	go proxy.serve(listener)
	h.proxyPort = listener.Addr().(*net.TCPAddr).Port
	var cacheEnv proc.Env
	if h.caches, cacheEnv, err = caches.place(answer.Overlaid); err != nil {
		return err
	}
	h.env = secret.CleanEnv(options.Environ, options.Env...).With(cacheEnv...).With(h.ownEnv(options.Environ)...)
	return nil
}

func (h *helper) tempDir() string { return filepath.Join(h.temp, "tmp") }

// ownEnv returns the variables that point commands at the temp folder and the proxy.
func (h *helper) ownEnv(user proc.Env) proc.Env {
	temp := h.tempDir()
	if h.backend == Namespaces {
		temp = "/tmp"
	}
	env := proc.Env{"BELAY_SANDBOX=" + string(h.backend), "TMPDIR=" + temp, "GOTMPDIR", "XDG_RUNTIME_DIR", "NODE_USE_ENV_PROXY=1"}
	address := "http://" + loopback(h.proxyPort)
	for name, value := range map[string]string{
		"http_proxy": address, "https_proxy": address, "all_proxy": address, "no_proxy": "localhost,127.0.0.1,::1",
	} {
		env = append(env, name+"="+value, strings.ToUpper(name)+"="+value)
	}
	if settings := npmSettings(user); settings != "" && os.WriteFile(filepath.Join(h.tempDir(), ".npmrc"), []byte(settings), disk.FileMode) == nil {
		env = append(env, "npm_config_userconfig="+filepath.Join(temp, ".npmrc"))
	}
	return env
}

// listen listens on the loopback that commands see, for as long as the helper lives.
func (h *helper) listen(port int) (net.Listener, error) {
	_, files, err := h.link.call(request{Listen: loopback(port)})
	if err != nil {
		return nil, err
	}
	defer closeFiles(files)
	listener, err := net.FileListener(files[0])
	if err == nil {
		context.AfterFunc(h.alive, func() { listener.Close() })
	}
	return listener, err
}

func (h *helper) build(v *view) error {
	if h.backend == Namespaces {
		if err := h.openPorts(v.Ports); err != nil {
			return err
		}
	}
	conn, far, err := socketPair()
	if err != nil {
		return err
	}
	defer far.Close()
	if _, _, err := h.link.call(request{View: &v.policy}, far); err != nil {
		conn.Close()
		return fmt.Errorf("confine: %w", err)
	}
	if old := h.views[v.scope]; old != nil {
		old.link.conn.Close()
	}
	v.link, h.views[v.scope] = newLink(conn), v
	return nil
}

// retireViews makes later commands get new views. Running ones keep theirs.
func (h *helper) retireViews() {
	for _, v := range h.views {
		v.link.conn.Close()
	}
	clear(h.views)
}

func (h *helper) isGone() bool { return h.alive.Err() != nil }

// close returns once all commands are gone. It does not wait for the kernel to
// take the namespaces down.
func (h *helper) close() {
	h.retireViews()
	_ = h.link.conn.CloseWrite()
	_ = h.link.conn.SetReadDeadline(time.Now().Add(10 * time.Second))
	_, _ = io.Copy(io.Discard, h.link.conn)
	h.link.conn.Close()
	_ = disk.RemoveTree(h.temp)
}
