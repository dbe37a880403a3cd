package config

// Sandbox adjusts what commands can reach. A path is absolute, begins with ~/,
// or is relative to the workspace.
type Sandbox struct {
	// Backend forces a way of confining commands, or turns the sandbox off.
	Backend string `json:"backend,omitempty" enum:"auto,off,namespaces,landlock,seatbelt" trust:"required"`
	// Write makes paths writable, and Read shows ones that would be hidden.
	Write []string `json:"write,omitempty" trust:"required" merge:"append"`
	Read  []string `json:"read,omitempty" trust:"required" merge:"append"`
	Hide  []string `json:"hide,omitempty" merge:"append"`
	// Hosts are reached without asking: names, *.domains or addresses.
	Hosts []string `json:"hosts,omitempty" trust:"required" merge:"append"`
	// Ports on this machine's loopback, and Sockets, are open to commands.
	Ports   []int    `json:"ports,omitempty" trust:"required" merge:"append"`
	Sockets []string `json:"sockets,omitempty" trust:"required" merge:"append"`
	// Env names the variables that commands get although they look like credentials.
	Env []string `json:"env,omitempty" trust:"required" merge:"append"`
	// MaxCacheMB is the size at which a project's build caches start afresh.
	MaxCacheMB int `json:"maxCacheMb,omitempty" trust:"required"`
}
