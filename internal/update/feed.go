// Package update finds a newer release of belay and puts it in place.
package update

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"runtime"
	"strings"

	"golang.org/x/mod/semver"

	"belay/internal/hosts"
)

const (
	checksumsName = "checksums.txt"
	maxChecksums  = 1 << 20
)

// A Feed is a web folder with release archives and their checksums.txt, as
// scripts/release writes them.
type Feed struct {
	URL       string
	Transport http.RoundTripper
}

// A Release is one version's archive for this machine.
type Release struct {
	Version string
	archive string
	sha256  string
}

// Newer reports whether version is a later release than current. Every release
// is later than a build that has no version.
func Newer(version, current string) bool { return semver.Compare(version, current) > 0 }

// Latest returns the highest version in the feed, pre-releases aside.
func (f Feed) Latest(ctx context.Context) (latest Release, err error) {
	body, err := f.get(ctx, checksumsName)
	if err != nil {
		return latest, err
	}
	defer body.Close()
	suffix := "_" + runtime.GOOS + "_" + runtime.GOARCH + ".tar.gz"
	lines := bufio.NewScanner(io.LimitReader(body, maxChecksums))
	for lines.Scan() {
		sum, name, _ := strings.Cut(lines.Text(), " ")
		name = strings.Trim(name, " *")
		version, fits := strings.CutSuffix(strings.TrimPrefix(name, "belay_"), suffix)
		if fits && semver.Prerelease(version) == "" && Newer(version, latest.Version) {
			latest = Release{Version: version, archive: name, sha256: strings.ToLower(sum)}
		}
	}
	if lines.Err() == nil && latest.Version == "" {
		return latest, fmt.Errorf("the feed's %s lists no release for %s/%s", checksumsName, runtime.GOOS, runtime.GOARCH)
	}
	return latest, lines.Err()
}

func (f Feed) get(ctx context.Context, name string) (io.ReadCloser, error) {
	address, err := url.JoinPath(f.URL, name)
	if err != nil {
		return nil, err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, err
	}
	reply, err := (&http.Client{Transport: secureOnly{f.Transport}}).Do(req)
	if err != nil {
		return nil, err
	}
	if reply.StatusCode != http.StatusOK {
		return nil, errors.Join(fmt.Errorf("%s answered %s; check update.feed", req.URL.Redacted(), reply.Status), reply.Body.Close())
	}
	return reply.Body, nil
}

// secureOnly refuses each request, redirects included, that someone on the way
// could answer: the checksums come by the same road as the program.
type secureOnly struct{ http.RoundTripper }

func (t secureOnly) RoundTrip(req *http.Request) (*http.Response, error) {
	if req.URL.Scheme != "https" && !hosts.IsLoopback(req.URL.Hostname()) {
		return nil, errors.New("a release feed must use https")
	}
	return t.RoundTripper.RoundTrip(req)
}
