package workspace

import (
	"slices"
	"strings"
)

// Protected lists, with spaces between and relative to a folder of the workspace,
// the settings that would later run something outside the sandbox or widen it.
// Commands get them read-only, and an edit needs the user's approval.
const Protected = `.belay .claude .codex .gemini .cursor .opencode .pi .mcp.json opencode.json .crush.json
	.github/hooks .vscode/tasks.json .vscode/mcp.json .envrc`

// The folders in which the model saves context bundles and verification reports.
const (
	BundleDir = ".belay/context"
	ReportDir = ".belay/reports"
)

// IsSavedDocument reports whether a path lies in a [BundleDir] or [ReportDir], at any depth.
func IsSavedDocument(path string) bool {
	return strings.Contains("/"+path, "/"+BundleDir+"/") || strings.Contains("/"+path, "/"+ReportDir+"/")
}

// DataIn lists the folders, within the [Protected] one of this name, that hold no settings.
func DataIn(name string) string {
	switch name {
	case ".belay":
		return "memory specs context reports"
	case ".claude", ".opencode":
		return "worktrees node_modules"
	}
	return ""
}

// IsProtected reports whether a resolved path is [Protected], at any depth and in any letter case.
func IsProtected(path string) bool {
	path = "/" + strings.ToLower(path) + "/"
	for name := range strings.FieldsSeq(Protected) {
		for _, rest := range strings.Split(path, "/"+name+"/")[1:] {
			if folder, _, _ := strings.Cut(rest, "/"); !slices.Contains(strings.Fields(DataIn(name)), folder) {
				return true
			}
		}
	}
	return false
}
