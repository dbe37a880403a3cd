package sandbox

import (
	"slices"
	"strings"

	"belay/internal/disk"
	"belay/internal/git"
)

// largestSetting bounds what is read of a file that a command may have written.
const largestSetting = 4 << 20

// readSmall reads a regular file, and so never blocks on a pipe.
func readSmall(path string) (string, bool) {
	data, err := disk.ReadRegular(path, largestSetting)
	return string(data), err == nil
}

// inertKeys are what init, clone and everyday use write. None names a program.
const inertKeys = `core.repositoryformatversion core.filemode core.bare core.logallrefupdates core.ignorecase
	core.precomposeunicode core.symlinks core.autocrlf core.eol core.worktree core.sparsecheckout core.sparsecheckoutcone
	extensions.objectformat extensions.refstorage extensions.worktreeconfig init.defaultbranch gc.auto pull.rebase
	remote.url remote.fetch remote.tagopt remote.promisor remote.partialclonefilter branch.remote branch.merge
	submodule.url submodule.active user.name user.email commit.gpgsign`

// inertConfig returns a config file without the lines that could run a program.
// That includes all that git might read otherwise than [git.ConfigLines] does.
func inertConfig(text string) string {
	var kept strings.Builder
	keys := strings.Fields(inertKeys)
	for line := range git.ConfigLines(text) {
		trimmed := strings.TrimSpace(line.Text)
		header := strings.HasPrefix(trimmed, "[")
		switch {
		case strings.ContainsAny(trimmed, "\\\r"), header && (line.Key != "" || strings.IndexByte(trimmed, ']') != len(trimmed)-1):
			if header {
				kept.WriteString("[removed]\n") // What follows must not join the section before.
			}
		case line.Key == "" || slices.Contains(keys, line.Key):
			kept.WriteString(line.Text)
		}
	}
	return kept.String()
}
