package git

import (
	"bytes"
	"context"
	"path/filepath"
	"strings"

	"belay/internal/disk"
)

// Origin returns the URL of the remote named origin, or "". For settings as git
// itself writes them it starts no process.
func (g Git) Origin(ctx context.Context) (url string) {
	repo, err := Discover(g.dir)
	if err != nil {
		return ""
	}
	text, err := disk.ReadRegular(filepath.Join(repo.CommonDir, "config"), 1<<20)
	plain := err == nil && !bytes.ContainsAny(text, "\\\r")
	for line := range ConfigLines(string(text)) {
		switch {
		case line.Key == "remote.url" && line.Subsection == "origin":
			url, plain = line.Value, plain && !strings.Contains(line.Text, `"`)
		case strings.HasPrefix(line.Key, "include"), line.Key == "remote.origin.url":
			plain = false
		}
	}
	if !plain {
		url, _ = g.Line(ctx, "config", "--get", "remote.origin.url") // it fails when there is none
	}
	return url
}

// OriginHead returns the name of origin's default branch without starting a
// process. It is "" when that is not recorded, and in a reftable repository.
func (r Repo) OriginHead() string {
	return strings.TrimPrefix(readLine(filepath.Join(r.CommonDir, "refs", "remotes", "origin", "HEAD")), "ref: refs/remotes/origin/")
}
