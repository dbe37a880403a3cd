package git

import (
	"io"
	"math"
	"os"
	"path/filepath"
	"strings"
)

// A Mark is a moment in a repository: how long each work tree's log of HEAD
// then was, by the name of its git folder.
type Mark map[string]int64

// Mark returns the present moment. It starts no process.
func (r Repo) Mark() Mark {
	mark := Mark{}
	if r.Root == "" {
		return mark
	}
	dirs := []string{r.CommonDir}
	linked, _ := os.ReadDir(filepath.Join(r.CommonDir, "worktrees"))
	for _, entry := range linked {
		dirs = append(dirs, filepath.Join(r.CommonDir, "worktrees", entry.Name()))
	}
	for _, dir := range dirs {
		if info, err := os.Stat(headLog(dir)); err == nil {
			mark[filepath.Base(dir)] = info.Size()
		}
	}
	return mark
}

// CommittedSince returns what git commit has made in this work tree since a mark, oldest
// first. It finds nothing where git keeps no log files, as in a reftable repository.
func (r Repo) CommittedSince(mark Mark) (commits []string) {
	if info, err := os.Stat(headLog(r.GitDir)); r.Root == "" || err != nil || !info.Mode().IsRegular() {
		return nil
	}
	file, err := os.Open(headLog(r.GitDir))
	if err != nil {
		return nil
	}
	defer file.Close()
	added, _ := io.ReadAll(io.NewSectionReader(file, mark[filepath.Base(r.GitDir)], math.MaxInt32))
	for line := range strings.Lines(string(added)) {
		entry, message, _ := strings.Cut(line, "\t")
		if fields := strings.Fields(entry); len(fields) > 1 && strings.HasPrefix(message, "commit") {
			commits = append(commits, fields[1])
		}
	}
	return commits
}

func headLog(gitDir string) string { return filepath.Join(gitDir, "logs", "HEAD") }
