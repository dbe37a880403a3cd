package sandbox

import (
	"fmt"
	"slices"
	"strings"
)

// A Protection is one thing that the sandbox does, as it is on this system.
type Protection struct {
	Name, Detail string
	// Partial is set where the back end falls short.
	Partial bool
}

// Report says what is enforced for a command that may write to the workspace.
func (s *Sandbox) Report() ([]Protection, error) {
	if err := s.Ready(); err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	v := s.plan(s.helper, scope{})
	rows := []Protection{
		{Name: "writes", Detail: strings.Join(slices.Concat(s.guard.roots, s.resolve(s.grants.Write)), ", ") + ", a private temp folder and build caches"},
		{Name: "hidden", Detail: strings.Join(v.paths(hidden), ", ")},
	}
	switch v.backend {
	case Namespaces:
		rows = slices.Concat(namespacesReport(), rows, []Protection{s.helper.cacheReport()})
	case Landlock:
		rows = append(landlockReport(), rows...)
	case Seatbelt:
		rows = append(seatbeltReport(), rows...)
	}
	if granted := fmt.Sprint(s.grants.Hosts, s.grants.Ports, s.grants.Sockets); granted != "[] [] []" {
		rows = append(rows, Protection{Name: "grants", Detail: fmt.Sprintf("hosts %v, ports %v, sockets %v", s.grants.Hosts, s.grants.Ports, s.grants.Sockets)})
	}
	return rows, nil
}

const mountedSettings = "git hooks and config, and belay's and other agents' settings, are read-only; new ones are removed after the command"

func namespacesReport() []Protection {
	sockets := Protection{Name: "sockets", Detail: "none of the host's can be reached"}
	if landlockVersion() < landlockSockets {
		sockets = Protection{"sockets", "those in /run and /tmp and those open at the start are hidden; a later one elsewhere needs Landlock 9", true}
	}
	return []Protection{
		{Detail: "namespaces (user, mount, process, network, IPC)"},
		{Name: "settings", Detail: mountedSettings},
		{Name: "network", Detail: "a loopback of its own, and granted hosts through a proxy"},
		sockets,
	}
}

func landlockReport() []Protection {
	version := landlockVersion()
	network := "granted hosts and ports only; commands cannot start servers"
	if version < landlockTCP {
		network = "none, not even granted hosts, before Linux 6.7"
	}
	sockets := "none of the host's can be reached"
	if version < landlockSockets {
		sockets = "none can be reached or granted"
	}
	gaps := "hidden files' names can be listed, modes and times can be changed anywhere, and /dev/shm is shared"
	if version < landlockScopes {
		gaps += "; your other processes can be signalled"
	}
	return []Protection{
		{"", fmt.Sprintf("Landlock %d with seccomp; allow user namespaces for the full sandbox", version), true},
		{"settings", "git hooks and config, and belay's and other agents' settings, are restored after the command", true},
		{Name: "network", Detail: network},
		{Name: "sockets", Detail: sockets},
		{"gaps", gaps, true},
	}
}

func seatbeltReport() []Protection {
	return []Protection{
		{"", "sandbox-exec; belay's profile has never been run on a Mac", true},
		{Name: "settings", Detail: mountedSettings},
		{"network", "granted hosts through a proxy, and every port of this machine's loopback", true},
		{Name: "sockets", Detail: "none of the host's can be reached"},
	}
}

func (h *helper) cacheReport() Protection {
	var overlaid []string
	for _, r := range h.caches {
		if r.From != "" {
			overlaid = append(overlaid, r.Path)
		}
	}
	if overlaid == nil {
		return Protection{Name: "caches", Detail: "belay's own"}
	}
	return Protection{Name: "caches", Detail: "overlays on " + strings.Join(overlaid, ", ") + "; the rest are belay's own"}
}
