package sandbox

import (
	_ "embed"
	"fmt"
	"strings"
)

//go:embed seatbelt.sb
var seatbeltBase string

// seatbeltProfile writes a policy for sandbox-exec, where the last rule to match decides.
func seatbeltProfile(p policy) string {
	var profile strings.Builder
	profile.WriteString(seatbeltBase)
	write := func(format, path string) {
		fmt.Fprintf(&profile, format+"\n", `"`+strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(path)+`"`)
	}
	for _, r := range p.Rules {
		switch r.Access {
		case hidden:
			write("(deny file-read-data file-write* (subpath %s))", r.Path)
		case readOnly:
			write("(allow file-read-data (subpath %s))", r.Path)
			write("(deny file-write* (subpath %s))", r.Path)
		case writable:
			write("(allow file-read-data file-write* (subpath %s))", r.Path)
		case socket:
			write("(allow network-bind network-inbound network-outbound (subpath %s))", r.Path)
		}
	}
	for _, pin := range p.Pins {
		write("(deny file-write-unlink (literal %s))", pin)
	}
	return profile.String()
}
