package sandbox

import (
	"strings"
	"testing"
)

func TestSeatbeltProfile(t *testing.T) {
	profile := seatbeltProfile(policy{
		Rules: []rule{
			{Path: "/Users/a/.ssh", Access: hidden},
			{Path: `/Users/a/w") (allow default) \`, Access: writable},
			{Path: "/Users/a/w/.git/config", Access: readOnly},
			{Path: "/private/tmp/db.sock", Access: socket},
		},
		Pins: []string{"/Users/a/w/.git"},
	})
	const want = `(deny file-read-data file-write* (subpath "/Users/a/.ssh"))
(allow file-read-data file-write* (subpath "/Users/a/w\") (allow default) \\"))
(allow file-read-data (subpath "/Users/a/w/.git/config"))
(deny file-write* (subpath "/Users/a/w/.git/config"))
(allow network-bind network-inbound network-outbound (subpath "/private/tmp/db.sock"))
(deny file-write-unlink (literal "/Users/a/w/.git"))
`
	if !strings.HasPrefix(profile, "(version 1)\n(deny default)\n") || !strings.HasSuffix(profile, want) {
		t.Errorf("got:\n%s", profile)
	}
}
