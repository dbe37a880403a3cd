package server

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
	"golang.org/x/sync/errgroup"

	"belay/internal/api"
	"belay/internal/disk"
	"belay/internal/runs"
)

// A Service is a server with all that runs beside it in one process.
type Service struct {
	Options
	Listener net.Listener
	// Certificate is nil for plain HTTP.
	Certificate *tls.Certificate
	// Worker is nil where other processes do the work.
	Worker *runs.Worker
	// Drain is how long open requests get to finish at shutdown.
	Drain time.Duration
	// Keep is how long a run is kept after its end. Zero is for ever.
	Keep time.Duration
}

// URL returns where this machine reaches the service.
func (s Service) URL() string {
	address := *s.Listener.Addr().(*net.TCPAddr)
	if address.IP.IsUnspecified() {
		address.IP = net.IPv4(127, 0, 0, 1)
	}
	switch {
	case len(s.URLs) > 0 && (s.Certificate != nil || !address.IP.IsLoopback()):
		return s.URLs[0].Scheme + "://" + s.URLs[0].Host
	case s.Certificate != nil:
		return "https://" + address.String()
	}
	return "http://" + address.String()
}

// Run serves until ctx ends or the owner stops it. Followers are served for as
// long as this process's runs drain, so they see them end.
func (s Service) Run(ctx context.Context) error {
	ctx, stop := context.WithCancel(ctx)
	s.Stop = stop
	defer stop()
	closing, beginClosing := context.WithCancel(context.WithoutCancel(ctx))
	defer beginClosing()
	web := &http.Server{
		Handler: New(closing, s.Options), ErrorLog: slog.NewLogLogger(s.Log.Handler(), slog.LevelWarn),
		ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 64 << 10,
	}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() (err error) {
		if s.Certificate == nil {
			err = web.Serve(s.Listener)
		} else {
			web.TLSConfig = &tls.Config{Certificates: []tls.Certificate{*s.Certificate}}
			err = web.ServeTLS(s.Listener, "", "")
		}
		if errors.Is(err, http.ErrServerClosed) {
			return nil
		}
		return err
	})
	group.Go(func() error {
		s.Store.Reclaim(ctx, s.Rules.Lease)
		return nil
	})
	if s.Keep > 0 {
		group.Go(func() error {
			s.Store.Prune(ctx, s.Keep)
			return nil
		})
	}
	group.Go(func() (err error) {
		if s.Worker != nil {
			err = s.Worker.Run(ctx)
		} else {
			<-ctx.Done()
		}
		beginClosing()
		patience, cancel := context.WithTimeout(context.WithoutCancel(ctx), max(s.Drain, 2*time.Second))
		defer cancel()
		_ = web.Shutdown(patience) // Close ends what is left
		return errors.Join(err, web.Close())
	})
	return group.Wait()
}

// BecomeLocal makes s the one local server of a home until release is called.
// The owner's key stays the same from one start to the next.
func (s Service) BecomeLocal(ctx context.Context, home string) (release func() error, err error) {
	if err := os.MkdirAll(api.ServerDir(home), disk.DirMode); err != nil {
		return nil, err
	}
	sole := flock.New(filepath.Join(api.ServerDir(home), "serve.lock"))
	if held, err := sole.TryLock(); err != nil {
		return nil, err
	} else if !held {
		return nil, fmt.Errorf("a local server is already running for %s; 'belay serve --stop' stops it", home)
	}
	local, _ := api.LastLocal(home) // without one, there is a new key
	if key, unknown := s.Store.Authenticate(ctx, local.Key); unknown != nil || !key.Owner {
		key, err = s.Store.MintOwner(ctx)
		local.Key = key.Secret
	}
	if err == nil {
		// An open page has been sending its key to whatever had the port since the last server stopped.
		err = s.Store.SignOutBrowsers(ctx)
	}
	var withdraw func() error
	if err == nil {
		withdraw, err = api.Local{URL: s.URL(), Key: local.Key, PID: os.Getpid()}.Announce(home)
	}
	if err != nil {
		return nil, errors.Join(err, sole.Close())
	}
	return func() error { return errors.Join(sole.Close(), withdraw()) }, nil
}
