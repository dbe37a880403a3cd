package api

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

	"belay/internal/disk"
)

const localFormat = 1

// ErrNoLocal says that no local server is running.
var ErrNoLocal = errors.New("no local server is running")

// A Local is how the owner of a belay home reaches its server.
type Local struct {
	Format int `json:"format"`
	// URL has no path.
	URL string `json:"url"`
	Key string `json:"key"`
	PID int    `json:"pid"`
}

// ServerDir returns the folder of a home's local server.
func ServerDir(home string) string { return filepath.Join(home, "server") }

func localFile(home string) string { return filepath.Join(ServerDir(home), "local.json") }

// liveLock is held for as long as the file is true.
func liveLock(home string) *flock.Flock { return flock.New(localFile(home) + ".live") }

// FindLocal returns the running local server. It never returns the address of
// one that has died, whose port may be someone else's by now.
func FindLocal(home string) (Local, error) {
	lock := liveLock(home)
	defer lock.Close()
	switch free, err := lock.TryRLock(); {
	case free || errors.Is(err, fs.ErrNotExist):
		return Local{}, ErrNoLocal
	case err != nil:
		return Local{}, err
	}
	return LastLocal(home)
}

// LastLocal returns what the latest local server announced, running or not.
func LastLocal(home string) (local Local, err error) {
	data, err := os.ReadFile(localFile(home))
	if err == nil {
		err = json.Unmarshal(data, &local)
	}
	if err == nil && local.Format > localFormat {
		err = fmt.Errorf("%s was written by a later release; update belay", localFile(home))
	}
	return local, err
}

// Announce lets [FindLocal] find l, until withdraw is called or this process ends.
func (l Local) Announce(home string) (withdraw func() error, err error) {
	l.Format = localFormat
	data, err := json.Marshal(l)
	if err == nil {
		err = disk.WriteFile(localFile(home), data)
	}
	if err != nil {
		return nil, err
	}
	lock := liveLock(home)
	return lock.Close, lock.Lock()
}

// LocalDatabase returns the path of the database of a home's local server.
func LocalDatabase(home string) string { return filepath.Join(ServerDir(home), "runs.db") }
