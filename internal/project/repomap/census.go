package repomap

import "sync"

// A census counts in how many files each name occurs. A large tree has millions
// of names; in a flat table their look-ups overlap, which those of a map do not.
type census struct {
	mu sync.Mutex
	// slots has a power of two in length, and is at most three quarters full.
	slots []tally
	used  int
}

// A tally packs the top bits of a name's hash, a mark for the file at hand, and
// a count of files. It is zero while it is free.
type tally uint64

const (
	countBits       = 20
	marked    tally = 1 << countBits
	nameBits        = ^(2*marked - 1)
)

func (t tally) files() int32 { return int32(t % marked) }

func newCensus() *census { return &census{slots: make([]tally, 1<<10)} }

func (c *census) of(name tally) *tally {
	for i := name >> (countBits + 1); ; i++ {
		if t := &c.slots[i&tally(len(c.slots)-1)]; (*t^name)&nameBits == 0 || *t == 0 {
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
	for _, name := range names {
		t := c.of(tally(name))
		if *t == 0 {
			*t, c.used = tally(name)&nameBits, c.used+1
		}
		if *t&marked == 0 && t.files() < 1<<countBits-1 {
			*t += marked + 1
		}
	}
	for _, name := range names {
		*c.of(tally(name)) &^= marked
	}
}

func (c *census) grow() {
	old := c.slots
	c.slots = make([]tally, 2*len(old))
	for _, t := range old {
		if t != 0 {
			*c.of(t) = t
		}
	}
}

// others returns how many files hold a name, besides the one that defines it.
func (c *census) others(name key) int32 { return max(c.of(tally(name)).files()-1, 0) }
