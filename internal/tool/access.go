package tool

import "strings"

// Access is a set of powers beyond reading the workspace.
type Access uint8

// The powers that a call can need. The zero Access only reads.
const (
	Write Access = 1 << iota
	Shell
	Network
)

// Has reports whether a includes all of b.
func (a Access) Has(b Access) bool { return a&b == b }

func (a Access) String() string {
	var names []string
	for bit, name := range []string{"write", "shell", "network"} {
		if a.Has(1 << bit) {
			names = append(names, name)
		}
	}
	if names == nil {
		return "read"
	}
	return strings.Join(names, ", ")
}

// MarshalText gives the names of the powers.
func (a Access) MarshalText() ([]byte, error) { return []byte(a.String()), nil }
