package app

import (
	"cmp"
	"path/filepath"
	"runtime"

	"belay/internal/disk"
	"belay/internal/proc"
	"belay/internal/route/launch"
)

// A Host is the world as the process found it.
type Host struct {
	Env proc.Env
	// Dir is the absolute working folder.
	Dir string
	// Version is the release of belay, and Feed where it was built to look for the next.
	Version, Feed string
	ModelServers  *launch.Servers
}

// Abs returns a path that the user gave, made absolute.
func (h Host) Abs(path string) string { return disk.Abs(h.Dir, path) }

// Typed is [disk.Typed] from the working folder.
func (h Host) Typed(path string) string { return disk.Typed(h.UserHome(), h.Dir, path) }

// UserHome returns the user's home folder, or "" when there is none.
func (h Host) UserHome() string { return cmp.Or(h.Env.Get("HOME"), h.Env.Get("USERPROFILE")) }

// Home returns belay's own folder.
func (h Host) Home() (string, error) {
	if home := h.Env.Get("BELAY_HOME"); home != "" {
		return h.Abs(home), nil
	}
	if h.UserHome() == "" {
		return "", Usagef("there is no home folder for belay's sessions and settings; set HOME or BELAY_HOME")
	}
	return filepath.Join(h.UserHome(), ".belay"), nil
}

// hookProgram returns where the copy of belay that other agents' hooks run belongs.
func hookProgram(home string) string {
	if runtime.GOOS == "windows" {
		return filepath.Join(home, "bin", "belay.exe")
	}
	return filepath.Join(home, "bin", "belay")
}

var errNoUserHome = Usagef("there is no home folder in which to find other agents; set HOME")
