//go:build unix

package main

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestToolsAreFoundByPlainWords(t *testing.T) {
	t.Parallel()
	wanted := [][2]string{
		{"run the unit tests", "run_tests"},
		{"testing", "run_tests"},
		{"type errors", "diagnostics"},
		{"linter", "diagnostics"},
		{"does it compile", "diagnostics"},
		{"npm run build", "run_package_script"},
		{"what languages and package manager does this use", "inspect_project"},
		{"overview of the codebase", "repo_map"},
		{"list symbols", "repo_map"},
		{"onboarding guide and conventions", "repo_handbook"},
		{"bundle files for a handoff", "context_bundle"},
		{"which checks should I run", "verification_plan"},
		{"write a verification report", "verification_report"},
		{"structural code search", "ast_search"},
		{"uncommitted changes", "git_status"},
		{"show the diff", "git_diff"},
		{"commit history", "git_log"},
		{"who changed this line", "git_blame"},
		{"file at an old revision", "git_show"},
		{"commit my changes", "git_commit"},
		{"push the branch", "git_push"},
		{"ahead or behind upstream", "git_worktree_summary"},
		{"sha256 of a file", "inspect_artifact"},
		{"hexdump", "hex_dump"},
		{"strings in a binary", "extract_strings"},
		{"leaked api keys", "scan_secrets"},
		{"recently modified files", "file_timeline"},
		{"running processes", "list_processes"},
		{"download a web page", "fetch_url"},
		{"curl", "fetch_url"},
		{"search the internet", "web_search"},
		{"what did we discuss in a previous conversation", "search_sessions"},
		{"available playbooks", "list_skills"},
		{"kill the background server", "stop_job"},
	}
	var script strings.Builder
	for _, pair := range wanted {
		fmt.Fprintf(&script, "call find_tools {\"query\":%q}\n", pair[0])
	}
	heading := regexp.MustCompile(`(?m)^(\w+): .*\narguments`)
	results := newBench(t, script.String()+"say done").results()
	for i, pair := range wanted {
		var best []string
		for _, m := range heading.FindAllStringSubmatch(results[i].Text, 3) {
			best = append(best, m[1])
		}
		if !slices.Contains(best, pair[1]) {
			t.Errorf("%q finds %v before %s", pair[0], best, pair[1])
		}
	}
}
