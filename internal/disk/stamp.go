package disk

import "time"

// A Stamp differs whenever a file may have changed. Times are in Unix nanoseconds.
type Stamp struct {
	Modified, Changed int64
	Inode             uint64
}

// ClockTick is the longest that a file system with fine times gives two writes the same one.
const ClockTick = 20 * time.Millisecond

// SettledBy reports whether any write after now is sure to change the stamp.
func (s Stamp) SettledBy(now time.Time) bool {
	tick := ClockTick
	if s.Changed%int64(time.Second) == 0 {
		tick = 2 * time.Second
	}
	return s.Changed < now.Add(-tick).UnixNano()
}

// A Status is what [Stat] says of a path. Two are equal while nothing there has changed.
type Status struct {
	Stamp
	Device          uint64
	Size            int64
	Folder, Regular bool
}
