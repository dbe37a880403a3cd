package git

import (
	"context"
	"os"
	"path/filepath"
	"strings"
)

// Origin returns the URL of the remote named origin, or "". For settings as git
// itself writes them it starts no process.
func (g Git) Origin(ctx context.Context) (url string) {
	repo, err := Discover(g.dir)
	if err != nil {
		return ""
	}
	var text []byte
	if path := filepath.Join(repo.CommonDir, "config"); readLine(path) != "" {
		text, _ = os.ReadFile(path)
	}
	section, plain := "", len(text) > 0
	for line := range strings.Lines(string(text)) {
		line = strings.TrimSpace(line)
		lower := strings.ToLower(line)
		value, isURL := strings.CutPrefix(line, "url = ")
		switch {
		case strings.HasPrefix(line, "["):
			section = line
			plain = plain && !strings.HasPrefix(lower, "[include") && (line == originSection || !strings.Contains(lower, "origin"))
		case section == originSection && strings.HasPrefix(lower, "url"):
			url, plain = value, plain && isURL && !strings.ContainsAny(value, "\"\\#; \t")
		}
	}
	if !plain {
		url, _ = g.Line(ctx, "config", "--get", "remote.origin.url") // it fails when there is none
	}
	return url
}

const originSection = `[remote "origin"]`

// OriginHead returns the name of origin's default branch without starting a
// process. It is "" when that is not recorded, and in a reftable repository.
func (r Repo) OriginHead() string {
	return strings.TrimPrefix(readLine(filepath.Join(r.CommonDir, "refs", "remotes", "origin", "HEAD")), "ref: refs/remotes/origin/")
}
