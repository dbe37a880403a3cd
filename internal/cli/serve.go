package cli

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"belay/internal/api"
	"belay/internal/app"
	"belay/internal/client"
	"belay/internal/hosts"
	"belay/internal/runs"
	"belay/internal/server"
)

// workFlags are those of every process that works on runs.
type workFlags struct {
	database     string
	concurrency  int
	lease, drain time.Duration
}

type serveFlags struct {
	workFlags
	listen, certificate, key string
	urls, repositories       []string
	maxActive, rate          int
	keep                     time.Duration
	stop                     bool
}

func (c *cli) workFlags(cmd *cobra.Command, into *workFlags) {
	c.modelFlags(cmd)
	cmd.PersistentFlags().StringVar(&into.database, "database", "", "a postgres:// `URL` or an SQLite file (default $"+runs.DatabaseVariable+", else the local server's)")
	flags := cmd.Flags()
	flags.IntVar(&into.concurrency, "concurrency", 4, "the most runs that this process works on at once")
	flags.DurationVar(&into.lease, "lease", runs.DefaultLease, "how long a silent worker keeps a run")
	flags.DurationVar(&into.drain, "drain", 25*time.Second, "how long runs get to finish at shutdown before they are queued again")
	flags.StringVar(&c.options.Flags.Sandbox.Backend, "sandbox", "", "\"off\" runs every user's commands without a sandbox")
}

func (c *cli) serveCommand() *cobra.Command {
	var f serveFlags
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Serve background runs, and a gateway to your models",
		Long: `Serve background runs, and a gateway to your models. With no flags this is the
local server: SQLite, a worker in the same process, and loopback only. With
--database, any number of servers and workers share the work.`,
		Example: `  belay serve
  belay serve --stop
  belay serve --database postgres://db/belay --repo shop=git@example.com:acme/shop \
    --listen :443 --url https://belay.example.com --tls-cert cert.pem --tls-key key.pem`,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if f.stop {
				return c.stopLocal(cmd.Context())
			}
			return c.serve(cmd.Context(), f)
		},
	}
	c.workFlags(cmd, &f.workFlags)
	flags := cmd.Flags()
	flags.BoolVar(&f.stop, "stop", false, "drain and stop the local server")
	flags.StringVar(&f.listen, "listen", "127.0.0.1:7433", "the `address` to listen on; port 0 picks a free one")
	flags.StringArrayVar(&f.urls, "url", nil, "a `URL` by which others reach this server")
	flags.StringVar(&f.certificate, "tls-cert", "", "the `file` of a PEM certificate chain")
	flags.StringVar(&f.key, "tls-key", "", "the `file` of its private key")
	flags.StringArrayVar(&f.repositories, "repo", nil, "allow runs on a repository, as `NAME=URL` or NAME=PATH")
	flags.IntVar(&f.maxActive, "max-active", 3, "the most queued and running runs of one user")
	flags.IntVar(&f.rate, "rate", 600, "the most requests a minute with one key")
	flags.DurationVar(&f.keep, "keep", 0, "delete a run this long after its end, such as 720h (default never)")
	cmd.AddCommand(c.keysCommand(&f.database))
	return cmd
}

func (c *cli) workerCommand() *cobra.Command {
	var f workFlags
	cmd := &cobra.Command{
		Use:     "worker",
		Short:   "Work on the runs of a server's database",
		Example: "  belay worker --database postgres://db/belay --concurrency 8",
		RunE: func(cmd *cobra.Command, _ []string) error {
			if f.concurrency < 1 {
				return app.Usagef("--concurrency must be at least 1")
			}
			return c.withWorker(cmd.Context(), f, func(worker *runs.Worker) error {
				group, ctx := errgroup.WithContext(cmd.Context())
				group.Go(func() error { return worker.Run(ctx) })
				fmt.Fprintf(c.err, "working on up to %d runs at once\n", f.concurrency)
				worker.Store.Reclaim(ctx, f.lease)
				return group.Wait()
			})
		},
	}
	c.workFlags(cmd, &f)
	return cmd
}

func (c *cli) serviceLog() *slog.Logger { return slog.New(slog.NewTextHandler(c.err, nil)) }

// database returns where the runs are, and whether that is the local server's own place.
func (c *cli) database(flag string) (location string, local bool, err error) {
	switch location = cmp.Or(flag, c.host.Env.Get(runs.DatabaseVariable)); {
	case location == "":
		home, err := c.host.Home()
		return api.LocalDatabase(home), true, err
	case runs.IsPostgres(location):
		return location, false, nil
	case strings.Contains(location, "://") || strings.Contains(location, "host=") || strings.Contains(location, "dbname="):
		return "", false, app.Usagef("--database takes a postgres:// URL, or the path of an SQLite file")
	}
	return c.host.Abs(location), false, nil
}

func (c *cli) withStore(ctx context.Context, flag string, use func(*runs.Store) error) error {
	location, _, err := c.database(flag)
	if err != nil {
		return err
	}
	store, err := runs.Open(ctx, location, c.serviceLog())
	if err != nil {
		return err
	}
	return errors.Join(use(store), store.Close())
}

func (c *cli) withWorker(ctx context.Context, f workFlags, use func(*runs.Worker) error) error {
	if f.concurrency < 0 || f.concurrency > 10_000 || f.lease < time.Second || f.drain < 0 {
		return app.Usagef("--concurrency takes 0 to 10000, --lease at least 1s, and --drain no negative time")
	}
	router, settings, err := app.OpenRouter(c.host, c.options)
	if err != nil {
		return err
	}
	return c.withStore(ctx, f.database, func(store *runs.Store) error {
		return use(&runs.Worker{
			Store: store, Host: c.host, Flags: c.options, Router: router, Effort: settings.Effort,
			Concurrency: f.concurrency, Lease: f.lease, Drain: f.drain,
		})
	})
}

func (c *cli) serve(ctx context.Context, f serveFlags) error {
	service, err := c.service(f)
	if err != nil {
		return err
	}
	_, local, err := c.database(f.database)
	if err != nil {
		return err
	}
	home, err := c.host.Home()
	if err != nil {
		return err
	}
	if running, err := api.FindLocal(home); local && err == nil {
		return fmt.Errorf("the local server is already running at %s; 'belay serve --stop' stops it", running.URL)
	}
	if service.Listener, err = net.Listen("tcp", f.listen); err != nil {
		return fmt.Errorf("%w; choose another address with --listen", err)
	}
	defer service.Listener.Close()
	return c.withWorker(ctx, f.workFlags, func(worker *runs.Worker) error {
		service.Store, service.Router = worker.Store, worker.Router
		if f.concurrency > 0 {
			service.Worker = worker
		}
		if f.key != "" {
			worker.Hide = []string{c.host.Abs(f.key)}
		}
		if local {
			release, err := service.BecomeLocal(ctx, home)
			if err != nil {
				return err
			}
			defer release() //nolint:errcheck // its locks end with the process
		}
		fmt.Fprintf(c.err, "serving at %s\n", service.URL())
		return service.Run(ctx)
	})
}

// service checks the flags, and returns all of the service that needs nothing to be opened.
func (c *cli) service(f serveFlags) (s server.Service, err error) {
	s.Options = server.Options{RequestsPerMinute: f.rate, Version: c.host.Version, Log: c.serviceLog()}
	s.Drain, s.Keep, s.Rules = f.drain, f.keep, runs.Rules{MaxActive: f.maxActive, Lease: f.lease}
	host, _, err := net.SplitHostPort(f.listen)
	switch {
	case err != nil:
		return s, app.Usagef("--listen takes HOST:PORT: %w", err)
	case !hosts.IsLoopback(host) && len(f.urls) == 0:
		return s, app.Usagef("--listen %s is open to other machines, so give the name that they use with --url", f.listen)
	case f.rate < 1 || f.maxActive < 1:
		return s, app.Usagef("--rate and --max-active must be at least 1")
	case f.keep != 0 && f.keep < time.Minute:
		return s, app.Usagef("--keep takes at least 1m, or 0 to keep every run")
	case (f.certificate == "") != (f.key == ""):
		return s, app.Usagef("--tls-cert and --tls-key go together")
	case f.certificate != "":
		pair, err := tls.LoadX509KeyPair(c.host.Abs(f.certificate), c.host.Abs(f.key))
		if err != nil {
			return s, app.Usagef("--tls-cert and --tls-key: %w", err)
		}
		s.Certificate = &pair
	}
	if s.URLs, err = c.publicURLs(f.urls); err != nil {
		return s, err
	}
	s.Rules.Repositories, err = c.repositories(f.repositories)
	return s, err
}

// publicURLs reads --url. A scheme's usual port is dropped, as browsers drop it.
func (c *cli) publicURLs(texts []string) (urls []*url.URL, _ error) {
	usualPort := map[string]string{"http": ":80", "https": ":443"}
	for _, text := range texts {
		u, err := url.Parse(text)
		if err != nil || u.Host == "" || usualPort[u.Scheme] == "" || strings.Trim(u.Path, "/") != "" {
			return nil, app.Usagef("--url takes a scheme and a host, such as https://belay.example.com")
		}
		if u.Scheme == "http" && !hosts.IsLoopback(u.Hostname()) {
			c.warn("keys cross the network in the clear to " + text + "; use --tls-cert, or a proxy that speaks https")
		}
		u.Host = strings.TrimSuffix(u.Host, usualPort[u.Scheme])
		urls = append(urls, u)
	}
	return urls, nil
}

// repositories reads --repo, and returns the sources by name.
func (c *cli) repositories(entries []string) (map[string]string, error) {
	sources := map[string]string{}
	for _, entry := range entries {
		name, source, _ := strings.Cut(entry, "=")
		_, missing := os.Stat(c.host.Abs(source))
		switch {
		case name == "" || source == "" || strings.ContainsAny(name, ":\\") || name[0] == '/':
			return nil, app.Usagef("--repo takes NAME=URL or NAME=PATH")
		case missing == nil:
			source = c.host.Abs(source)
		case !strings.Contains(source, ":"):
			return nil, app.Usagef("--repo %s: %w", name, missing)
		}
		sources[name] = source
	}
	return sources, nil
}

func (c *cli) stopLocal(ctx context.Context) error {
	home, err := c.host.Home()
	if err == nil {
		err = client.StopLocal(ctx, home)
	}
	switch {
	case errors.Is(err, api.ErrNoLocal):
		fmt.Fprintln(c.err, err)
		return nil
	case err == nil:
		fmt.Fprintln(c.err, "the local server has stopped; unfinished runs go on when it next starts")
	}
	return err
}
