package sandbox

import (
	"iter"
	"slices"
	"strings"

	"belay/internal/disk"
)

// largestSetting bounds what is read of a file that a command may have written.
const largestSetting = 4 << 20

// readSmall reads a regular file, and so never blocks on a pipe.
func readSmall(path string) (string, bool) {
	data, err := disk.ReadRegular(path, largestSetting)
	return string(data), err == nil
}

// A configLine is one line of a git config file.
type configLine struct {
	text string
	// key is section.name in lower case, without the subsection. It is empty
	// for a line that sets nothing.
	key, value string
}

func configLines(text string) iter.Seq[configLine] {
	return func(yield func(configLine) bool) {
		var section string
		for line := range strings.Lines(disk.Text([]byte(text))) {
			parsed, rest := configLine{text: line}, strings.TrimSpace(line)
			if strings.HasPrefix(rest, "[") {
				var header string
				header, rest, _ = strings.Cut(rest[1:], "]")
				section, _, _ = strings.Cut(header, " ")
				rest = strings.TrimSpace(rest)
			}
			if rest != "" && rest[0] != '#' && rest[0] != ';' {
				name, value, _ := strings.Cut(rest, "=")
				parsed.key, parsed.value = strings.ToLower(section+"."+strings.TrimSpace(name)), configValue(value)
			}
			if !yield(parsed) {
				return
			}
		}
	}
}

func configValue(text string) string {
	text = strings.TrimSpace(text)
	if quoted, ok := strings.CutPrefix(text, `"`); ok {
		text, _, _ = strings.Cut(quoted, `"`)
	} else if comment := strings.IndexAny(text, "#;"); comment >= 0 {
		text = strings.TrimSpace(text[:comment])
	}
	return text
}

func configValues(text string, keys ...string) (values []string) {
	for line := range configLines(text) {
		if slices.Contains(keys, line.key) && line.value != "" {
			values = append(values, line.value)
		}
	}
	return values
}

// inertKeys are what init, clone and everyday use write. None names a program.
const inertKeys = `core.repositoryformatversion core.filemode core.bare core.logallrefupdates core.ignorecase
	core.precomposeunicode core.symlinks core.autocrlf core.eol core.worktree core.sparsecheckout core.sparsecheckoutcone
	extensions.objectformat extensions.refstorage extensions.worktreeconfig init.defaultbranch gc.auto pull.rebase
	remote.url remote.fetch remote.tagopt remote.promisor remote.partialclonefilter branch.remote branch.merge
	submodule.url submodule.active user.name user.email commit.gpgsign`

// inertConfig returns a config file without the lines that could run a program.
// That includes all that git might read otherwise than [configLines] does.
func inertConfig(text string) string {
	var kept strings.Builder
	keys := strings.Fields(inertKeys)
	for line := range configLines(text) {
		trimmed := strings.TrimSpace(line.text)
		header := strings.HasPrefix(trimmed, "[")
		switch {
		case strings.ContainsAny(trimmed, "\\\r"), header && (line.key != "" || strings.IndexByte(trimmed, ']') != len(trimmed)-1):
			if header {
				kept.WriteString("[removed]\n") // What follows must not join the section before.
			}
		case line.key == "" || slices.Contains(keys, line.key):
			kept.WriteString(line.text)
		}
	}
	return kept.String()
}
