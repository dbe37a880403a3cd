package app

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"belay/internal/config"
	"belay/internal/disk"
	"belay/internal/proc"
)

const llamaProgram = "llama-server"

// HasLlama reports whether llama-server is installed.
func (h Host) HasLlama() bool {
	_, err := h.Env.LookPath(llamaProgram)
	return err == nil
}

// A Llama is a llama-server that belay started. It listens on loopback, and
// takes only a key that was made for it.
type Llama struct {
	name, address, key string
	stop               context.CancelFunc
	ended              chan struct{}
}

// StartLlama returns once the server has loaded the model. ctx bounds only that wait.
func (p *Project) StartLlama(ctx context.Context, gguf string) (*Llama, error) {
	if gguf = p.Host.Typed(gguf); !exists(gguf) {
		return nil, Usagef("there is no model file %s; give the path of a .gguf file (the setting is gguf)", gguf)
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	name := strings.TrimSuffix(filepath.Base(gguf), filepath.Ext(gguf))
	l := &Llama{name: name, address: listener.Addr().String(), key: rand.Text(), ended: make(chan struct{})}
	if err := errors.Join(listener.Close(), os.MkdirAll(p.Home, disk.DirMode)); err != nil {
		return nil, err
	}
	log, err := os.OpenFile(filepath.Join(p.Home, llamaProgram+".log"), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, disk.FileMode)
	if err != nil {
		return nil, err
	}
	var lifetime context.Context
	lifetime, l.stop = context.WithCancel(context.WithoutCancel(ctx))
	go func() {
		defer close(l.ended)
		defer log.Close()
		spec := proc.Spec{Argv: l.argv(gguf, p.Settings.ContextTokens), Dir: p.Home, Env: l.Env(), Untrusted: []string{p.Root()}, Stdout: log, Stderr: log}
		if _, err := proc.Run(lifetime, p.Local, spec); err != nil {
			fmt.Fprintln(log, err)
		}
	}()
	if err := l.await(ctx); err != nil {
		l.Close()
		return nil, fmt.Errorf("%w; see %s", err, log.Name())
	}
	return l, nil
}

func (l *Llama) argv(gguf string, contextTokens int) []string {
	const usualWindow = 32768
	host, port, _ := strings.Cut(l.address, ":")
	window := fmt.Sprint(cmp.Or(contextTokens, usualWindow))
	return []string{llamaProgram, "--model", gguf, "--alias", l.name, "--host", host, "--port", port, "--ctx-size", window, "--jinja"}
}

func (l *Llama) await(ctx context.Context) error {
	client := &http.Client{Transport: &http.Transport{DisableKeepAlives: true}, Timeout: time.Second}
	for {
		if response, err := client.Get("http://" + l.address + "/health"); err == nil {
			if _ = response.Body.Close(); response.StatusCode == http.StatusOK {
				return nil
			}
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-l.ended:
			return errors.New(llamaProgram + " ended before it was ready")
		case <-time.After(100 * time.Millisecond):
		}
	}
}

// Env holds the server's key, in the variable that it and the router both read.
func (l *Llama) Env() proc.Env { return proc.Env{"LLAMA_API_KEY=" + l.key} }

// Aim points the flags of a run at the server.
func (l *Llama) Aim(flags *config.Settings) {
	flags.Provider, flags.BaseURL = "llamacpp", "http://"+l.address+"/v1"
	flags.Model = l.name
}

// Close stops the server.
func (l *Llama) Close() {
	l.stop()
	<-l.ended
}
