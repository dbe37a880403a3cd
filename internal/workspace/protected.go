package workspace

import "strings"

// Protected lists, relative to a folder of the workspace, what would later run
// outside the sandbox or widen it. Commands get these read-only, and an edit
// needs the user's approval. A folder ends in a slash.
func Protected() []string {
	return []string{
		".git/config", ".git/config.worktree", ".git/commondir", ".git/hooks/",
		".belay/config.json", ".belay/policies/", ".belay/hooks/",
		".claude/settings.json", ".claude/settings.local.json", ".claude/hooks/", ".mcp.json",
		".codex/config.toml", ".codex/hooks.json", ".cursor/hooks.json", ".cursor/mcp.json", ".gemini/settings.json",
		".opencode/plugin/", ".opencode/plugins/", ".pi/extensions/", ".github/hooks/", ".vscode/tasks.json",
	}
}

// IsProtected reports whether a resolved path is or lies in one that is
// [Protected], at any depth and in any letter case.
func IsProtected(path string) bool {
	path = "/" + strings.ToLower(path) + "/"
	for _, protected := range Protected() {
		if strings.Contains(path, "/"+strings.TrimSuffix(protected, "/")+"/") {
			return true
		}
	}
	return false
}
