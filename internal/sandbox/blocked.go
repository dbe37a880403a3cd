package sandbox

import (
	"io/fs"
	"net/netip"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"belay/internal/config"
	"belay/internal/disk"
	"belay/internal/event"
)

// A Block is the sandbox's likely part in a command's failure.
type Block struct {
	// Reason is empty if it had none.
	Reason string
	// Grant would lift the block, and Remedy puts that in words. Both are empty
	// if no narrow grant would.
	Grant  config.Sandbox
	Remedy string
	// Decided is set when the block is an answer that was already given.
	Decided bool
}

// Restored returns what the guard took back, in sentences. Call it after Wait.
func (p *Process) Restored() []string { return p.restored }

// Denial is the obstacle that the command met in reaching a host, if it met one.
func (p *Process) Denial() *event.Denial {
	for _, refusal := range p.sandbox.proxy.refusedSince(p.refusals) {
		if refusal.Obstructs() {
			return &refusal.Denial
		}
	}
	return nil
}

// Blocked explains to the model a failure that the sandbox caused, or returns "".
func (p *Process) Blocked(output string) string {
	block := p.Block(output)
	switch {
	case block.Reason == "" || block.Decided:
		return block.Reason
	case block.Remedy != "":
		return block.Reason + " Do without it, or tell the user, who can " + block.Remedy + "."
	}
	return block.Reason + " Do without it, or ask the user to run this."
}

// Block reads a failed command's output. The kernel does not say what it
// refused, so this goes by the usual messages, checked against the policy.
func (p *Process) Block(output string) Block {
	if refusals := p.sandbox.proxy.refusedSince(p.refusals); len(refusals) > 0 {
		reason := "The sandbox refused a connection:"
		for _, refusal := range refusals[:min(len(refusals), 3)] {
			reason += " " + refusal.Reason
		}
		return Block{Reason: reason, Decided: true}
	}
	for line := range strings.Lines(output) {
		for _, read := range []func(string) Block{p.blockedPath, p.blockedNetwork} {
			if block := read(line); block.Reason != "" {
				return block
			}
		}
	}
	return Block{}
}

func mentions(line string, phrases ...string) bool {
	line = strings.ToLower(line)
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(line, phrase) })
}

// refusal reports whether a line has the error with which the back end refuses.
func (v *view) refusal(line string) bool {
	if v.backend == Namespaces {
		return mentions(line, "read-only file system", "erofs", "resource busy", "ebusy")
	}
	return mentions(line, "permission denied", "eacces", "operation not permitted", "eperm")
}

func (p *Process) blockedPath(line string) Block {
	refused := p.view.refusal(line)
	if !refused && !mentions(line, "no such file", "enoent", "not found", "connect", "permission denied", "unsupported file type", "regular files") {
		return Block{}
	}
	for _, path := range p.pathsIn(line) {
		r, found := p.view.layout.at(path), stampOf(path)
		switch _, denied := slices.BinarySearch(p.view.denied, r.Path); {
		case denied && r.Access == hidden:
			return deniedBlock(r.Path)
		case found.mode.Type() == fs.ModeSocket && r.Access != socket:
			return Block{Reason: "The sandbox closes the socket " + path + ".", Grant: config.Sandbox{Sockets: []string{path}}, Remedy: "open " + path}
		case found.exists() && (r.Access == hidden || r.From != "" && !disk.Exists(r.From+path[len(r.Path):]) && disk.Under(r.Path, "/tmp")):
			return Block{Reason: "The sandbox hides " + path + ".", Grant: config.Sandbox{Read: []string{path}}, Remedy: "let commands read " + path}
		case refused && r.Access != writable:
			return p.blockedWrite(path, r)
		}
	}
	if refused && p.view.backend == Namespaces && !mentions(line, "busy") {
		return Block{Reason: "The sandbox refused a write: commands may write to the workspace, $TMPDIR and build caches, if the session allows writing."}
	}
	return Block{}
}

func (p *Process) blockedWrite(path string, r rule) Block {
	if own := p.view.exceptions(); len(own) > 0 && slices.Contains(p.sandbox.guard.roots, r.Path) {
		for i := range own {
			own[i], _ = disk.Within(p.sandbox.options.Roots[0], own[i])
		}
		return Block{Decided: true, Reason: "This step's commands can write only " + strings.Join(own, ", ") +
			" and $TMPDIR. Make a missing path with write_file first. A lone file can be rewritten, but not replaced, moved or removed."}
	}
	if _, protected := p.view.identities[r.Path]; protected {
		return Block{Reason: "The sandbox keeps " + r.Path + " read-only, since it could run or grant something outside."}
	}
	if p.view.readOnly && slices.Contains(p.sandbox.guard.roots, r.Path) {
		return Block{Reason: "The workspace is read-only to commands, because this session may not write now. $TMPDIR is writable.", Decided: true}
	}
	block := Block{Reason: "The sandbox does not let commands write to " + path + "."}
	for !disk.Exists(path) {
		path = filepath.Dir(path)
	}
	// A folder that holds the home, the workspace or a credential is no narrow grant.
	wide := slices.Concat(p.sandbox.resolve([]string{"~"}), p.sandbox.options.Roots, p.view.paths(hidden))
	if !slices.ContainsFunc(wide, func(dir string) bool { return disk.Under(dir, path) }) {
		block.Grant.Write, block.Remedy = []string{path}, "let commands write to "+path
	}
	return block
}

var pathPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`['"‘]([^'"’]+)['"’]|([^\s'"‘’:,()\[\]]+):?`)
})

// pathsIn returns what could be paths in an error message, the last first: a
// message begins with its program's name.
func (p *Process) pathsIn(line string) (paths []string) {
	const longestLine = 4 << 10
	for i, match := range pathPattern().FindAllStringSubmatch(line[:min(len(line), longestLine)], -1) {
		word, isSubject := match[1]+match[2], match[1] != "" || strings.HasSuffix(match[0], ":")
		if i > 0 && (isSubject || strings.Contains(word, "/")) || i == 0 && !strings.Contains(word, "bin/") && strings.Contains(word, "/") {
			word = strings.TrimSuffix(word, ".")
			paths = append(paths, disk.Canonical(absolute(word, p.spec.Dir, p.sandbox.options.Environ.Get("HOME"))))
		}
	}
	slices.Reverse(paths)
	return paths
}

var portPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?:localhost|127\.0\.0\.1|::1)\W{0,3}(?:port )?(\d{2,5})\b`)
})

func (p *Process) blockedNetwork(line string) Block {
	if match := portPattern().FindStringSubmatch(line); match != nil && mentions(line, "connect", "refused", "denied") {
		if port, _ := strconv.Atoi(match[1]); port != p.view.ProxyPort && !slices.Contains(p.view.Ports, port) && hostListens(port) {
			return Block{
				Reason: "The server on port " + match[1] + " is outside the sandbox.",
				Grant:  config.Sandbox{Ports: []int{port}}, Remedy: "open port " + match[1] + " to commands",
			}
		}
	}
	switch {
	case p.view.backend == Landlock && p.view.refusal(line) && mentions(line, "listen", "bind", "socket", "connect"):
		return Block{Reason: "This sandbox (Landlock) lets commands open no port or connection, but to granted hosts through its HTTP proxy."}
	case mentions(line, "network is unreachable", "enetunreach", "failure in name resolution", "eai_again", "could not resolve host"):
		return Block{Reason: "The sandbox has no network but its HTTP proxy ($HTTPS_PROXY), which this program did not use."}
	}
	return Block{}
}

func hostListens(port int) bool {
	return slices.ContainsFunc(servers(), func(server netip.AddrPort) bool { return int(server.Port()) == port })
}
