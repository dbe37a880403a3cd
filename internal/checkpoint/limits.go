package checkpoint

import (
	"cmp"

	"belay/internal/config"
)

const (
	megabyte = 1 << 20

	// What git ignores is covered while each such file or folder stays this small.
	maxIgnoredEntries = 256
	maxIgnoredBytes   = 8 * megabyte

	// Up to here, walking the tree around each command is cheaper than watching it.
	maxWalkedEntries = 200
	// This many such walks cost what a watcher does, so a smaller tree gets one after as much work.
	maxWalks = 10
	// Up to here, reading files is cheaper than finding out who already has them.
	maxCopiedUnasked = megabyte

	// A store with twice this many turns is cut back to it.
	keptTurns = 100
)

// limits are the bounds that the user can set.
type limits struct {
	storeBytes, fileBytes int64
	entries               int
}

func limitsOf(settings config.Undo) limits {
	return limits{
		storeBytes: int64(cmp.Or(settings.MaxStoreMB, 1024)) * megabyte,
		fileBytes:  int64(cmp.Or(settings.MaxFileMB, 64)) * megabyte,
		entries:    cmp.Or(settings.MaxFiles, 200_000),
	}
}
