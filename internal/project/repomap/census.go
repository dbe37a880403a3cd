package repomap

import "sync"

// A census counts in how many files each name occurs. A large tree has millions
// of names; in a flat table their look-ups overlap, which those of a map do not.
type census struct {
	mu sync.Mutex
	// slots has a power of two in length, and is at most three quarters full.
	slots []tally
	used  int
	files int32
}

// A tally counts files, and is free while it has none. last keeps one file from counting twice.
type tally struct {
	name        key
	files, last int32
}

func newCensus() *census { return &census{slots: make([]tally, 1<<10)} }

func (c *census) of(name key) *tally {
	for i := uint64(name); ; i++ {
		if t := &c.slots[i&uint64(len(c.slots)-1)]; t.name == name || t.files == 0 {
			return t
		}
	}
}

// add counts the names of one file, which may repeat.
func (c *census) add(names []key) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for 4*(c.used+len(names)) > 3*len(c.slots) {
		c.grow()
	}
	c.files++
	for _, name := range names {
		t := c.of(name)
		if t.files == 0 {
			c.used++
		}
		if t.last != c.files {
			*t = tally{name, t.files + 1, c.files}
		}
	}
}

func (c *census) grow() {
	old := c.slots
	c.slots = make([]tally, 2*len(old))
	for _, t := range old {
		if t.files > 0 {
			*c.of(t.name) = t
		}
	}
}

// others returns how many files hold a name, besides the one that defines it.
func (c *census) others(name key) int32 { return max(c.of(name).files-1, 0) }
