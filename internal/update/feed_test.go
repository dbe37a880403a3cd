package update

import (
	"io"
	"net/http"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

// A cannedSite answers without a network.
type cannedSite struct {
	asked    int
	redirect string
}

func (s *cannedSite) RoundTrip(*http.Request) (*http.Response, error) {
	s.asked++
	reply := &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(strings.NewReader("00  belay_v1.2.0_" + runtime.GOOS + "_" + runtime.GOARCH + ".tar.gz\n"))}
	if s.redirect != "" {
		reply.StatusCode, reply.Header = http.StatusFound, http.Header{"Location": {s.redirect}}
	}
	return reply, nil
}

func TestAFeedNeverLeavesHTTPS(t *testing.T) {
	for address, allowed := range map[string]int{"http://feed.test": 0, "https://feed.test": 1} {
		site := &cannedSite{redirect: "http://feed.test/elsewhere"}
		_, err := Feed{URL: address, Transport: site}.Latest(t.Context())
		if err == nil || !strings.Contains(err.Error(), "must use https") || site.asked != allowed {
			t.Errorf("%s: %d requests and %v", address, site.asked, err)
		}
	}
}

func TestEachFeedIsAskedOnceADay(t *testing.T) {
	site, path := &cannedSite{}, filepath.Join(t.TempDir(), "update.json")
	for i, address := range []string{"https://a.test", "https://a.test", "https://b.test", "https://b.test"} {
		if latest := (Feed{URL: address, Transport: site}).Daily(t.Context(), path); latest != "v1.2.0" || site.asked != i/2+1 {
			t.Errorf("check %d found %q after %d requests", i, latest, site.asked)
		}
	}
}
