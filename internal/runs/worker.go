package runs

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/gofrs/flock"
	"github.com/riverqueue/river"

	"belay/internal/api"
	"belay/internal/app"
	"belay/internal/disk"
	"belay/internal/proc"
	"belay/internal/route"
)

// A Worker takes runs from a store and works on them.
type Worker struct {
	Store *Store
	// Host and Flags open each run's project, as they would for belay run.
	Host  app.Host
	Flags app.Options
	// Router is shared by all runs, and so are its connections and limits.
	Router *route.Router
	// Effort is that of a plain prompt that names none.
	Effort      string
	Concurrency int
	Lease       time.Duration
	// Hide names more files that no run's commands may read.
	Hide []string
	// Drain is how long runs get to finish at shutdown before they go back to the queue.
	Drain time.Duration

	// dir holds this worker's checkouts, and git fetches them with the user's credentials.
	dir string
	git *proc.Local
	// leaving ends when runs must be handed over.
	leaving  context.Context
	attempts sync.WaitGroup
}

// Run works until ctx ends, and then drains.
func (w *Worker) Run(ctx context.Context) (err error) {
	release, err := w.makeRoom()
	if err != nil {
		return err
	}
	w.git = proc.NewLocal(w.runEnv())
	defer func() { err = errors.Join(err, w.git.Close(), release()) }()

	background := context.WithoutCancel(ctx)
	var leave context.CancelFunc
	w.leaving, leave = context.WithCancel(background)
	defer leave()
	config := w.Store.queueConfig()
	config.Queues = map[string]river.QueueConfig{river.QueueDefault: {MaxWorkers: w.Concurrency}}
	config.Workers = river.NewWorkers()
	river.AddWorker(config.Workers, river.WorkFunc(w.work))
	queue, err := river.NewClient(w.Store.driver, config)
	if err == nil {
		err = queue.Start(background)
	}
	if err != nil {
		return err
	}
	<-ctx.Done()
	defer time.AfterFunc(w.Drain, leave).Stop()
	defer w.attempts.Wait()
	return queue.Stop(background)
}

// makeRoom gives the worker a folder, and removes those of workers that died.
// It is inside belay's home, which the sandbox hides, so no run sees another's files.
func (w *Worker) makeRoom() (release func() error, err error) {
	home, err := w.Host.Home()
	if err != nil {
		return nil, err
	}
	root := filepath.Join(api.ServerDir(home), "work")
	if err := os.MkdirAll(root, disk.DirMode); err != nil {
		return nil, err
	}
	w.dir = filepath.Join(root, newID("w")[:10])
	own := flock.New(w.dir + ".lock")
	if err := own.Lock(); err != nil {
		return nil, err
	}
	remove := func(dir string, lock *flock.Flock) error {
		return errors.Join(disk.RemoveTree(dir), lock.Close(), os.RemoveAll(lock.Path()))
	}
	others, _ := os.ReadDir(root) // what cannot be listed is left for the next start
	for _, other := range others {
		dir := filepath.Join(root, other.Name())
		if !other.IsDir() {
			continue
		}
		lock := flock.New(dir + ".lock")
		if dead, _ := lock.TryLock(); dead {
			w.attempts.Go(func() { _ = remove(dir, lock) })
		}
	}
	return func() error { return remove(w.dir, own) }, os.Mkdir(w.dir, disk.DirMode)
}

// work makes one attempt. It returns no error, since it is the lease that brings a run back.
// The job ends early for a run that asks a question, so that an absent user holds up nobody.
func (w *Worker) work(held context.Context, j *river.Job[job]) error {
	ctx, stop := context.WithCancelCause(context.WithoutCancel(held))
	asked := make(chan struct{})
	a := &attempt{Worker: w, stop: stop, makeWay: sync.OnceFunc(func() { close(asked) })}
	claimed, err := a.claim(j.Args.Run, j.ID)
	if err != nil {
		w.Store.log.Warn("cannot claim a run", "run", j.Args.Run, "error", err)
	}
	if !claimed {
		stop(nil)
		return nil
	}
	ended := make(chan struct{})
	w.attempts.Go(func() {
		defer close(ended)
		defer stop(nil)
		a.complete(ctx)
	})
	select {
	case <-ended:
	case <-held.Done():
		stop(context.Cause(held))
		<-ended
	case <-asked:
		w.attempts.Go(func() { a.awaitCancel(ctx) })
	}
	return nil
}
