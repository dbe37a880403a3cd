package config

// Worktree makes a new worktree ready to build.
type Worktree struct {
	// Copy has paths and globs, relative to the workspace, of ignored files to copy into it.
	Copy []string `json:"copy,omitempty" trust:"required" merge:"append"`
	// Setup is a shell command that then runs in it, in the sandbox.
	Setup string `json:"setup,omitempty" trust:"required"`
}
