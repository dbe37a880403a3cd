package share

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"strings"

	"belay/internal/disk"
	"belay/internal/peer"
	"belay/internal/trail"
)

// Claude Code imports the personal file from a block of its own instructions,
// under the marks that trailkeep knows too. The others are given a link.
const (
	blockBegin = "<!-- trailkeep:begin"
	blockEnd   = "<!-- trailkeep:end -->"
)

// instructions is an agent's own file of them.
type instructions struct {
	// link is where the file leads, if it is one.
	link string
	// own is its text, byte for byte, without the block.
	own      string
	hasBlock bool
}

func readInstructions(a peer.Agent) (in instructions, err error) {
	if in.link, err = os.Readlink(a.Instructions); err == nil {
		return in, nil
	}
	data, err := os.ReadFile(a.Instructions)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return in, err
	}
	if strings.ContainsRune(string(data), 0) {
		return in, errors.New("it is not UTF-8 text; save it as that")
	}
	before, rest, begins := strings.Cut(string(data), blockBegin)
	_, after, ends := strings.Cut(rest, blockEnd)
	if begins != ends || strings.Contains(after, blockBegin) || strings.Count(string(data), blockEnd) > 1 {
		return in, errors.New("its trailkeep block is broken or repeated; leave one begin and one end")
	}
	for range 2 {
		after = strings.TrimPrefix(strings.TrimPrefix(after, "\r"), "\n")
	}
	return instructions{own: before + after, hasBlock: begins}, nil
}

func (in instructions) text() string { return strings.TrimSpace(disk.Text([]byte(in.own))) }

// Adoptable lists the agents' files that hold instructions of their own.
func (m Machine) Adoptable(skip []peer.Name) (paths []string) {
	for _, a := range m.present(skip) {
		if in, err := readInstructions(a); err == nil && in.text() != "" {
			paths = append(paths, a.Instructions)
		}
	}
	return paths
}

func (m Machine) shareInstructions(s *peer.Setup, agents []peer.Agent, adopt bool) {
	path := m.Trail.PersonalPath()
	before, err := m.Trail.Personal()
	if err != nil {
		s.Note(peer.Failed, path, "%v", err)
		return
	}
	_, notLink := os.Readlink(path) // a link may lead to the very file that would be emptied
	personal := before
	for _, a := range agents {
		if in, _ := readInstructions(a); adopt && notLink != nil && !holds(personal, in.text()) {
			personal = strings.TrimSpace(personal + "\n\n" + in.text())
			if len(imports(in.text())) > 0 {
				s.Note(peer.Manual, a.Instructions, "only Claude Code follows its @imports, and now from %s; put their text in their place", m.Trail.Home)
			}
		}
	}
	if _, missing := os.Lstat(path); missing != nil || personal != before {
		s.Write(path, cmp.Or(personal, trail.PersonalHeading)+"\n", "your personal instructions")
	} else {
		s.Note(peer.Fine, path, "your personal instructions")
	}
	if s.Failed() {
		return // what was to be adopted is still only where it was
	}
	for _, a := range agents {
		m.pointAtPersonal(s, a, personal)
	}
}

// holds reports whether text has all of part as whole lines.
func holds(text, part string) bool {
	return part == "" || strings.Contains("\n"+text+"\n", "\n"+part+"\n")
}

func (m Machine) pointAtPersonal(s *peer.Setup, a peer.Agent, personal string) {
	path := m.Trail.PersonalPath()
	in, err := readInstructions(a)
	if holds(personal, in.text()) {
		in.own = ""
	}
	switch {
	case err != nil:
		s.Note(peer.Failed, a.Instructions, "%v", err)
	case disk.Same(a.Instructions, path):
		s.Note(peer.Fine, a.Instructions, "the same file as %s", path)
	case in.link != "" && in.link != path:
		s.Note(peer.Manual, a.Instructions, "a link to %s, so left alone; point it at %s to share that", in.link, path)
	case a.Name == peer.Claude:
		block := blockBegin + " (managed by belay) -->\n@" + strings.ReplaceAll(m.Trail.Short(path), " ", `\ `) + "\n" + blockEnd + "\n"
		s.Write(a.Instructions, above(block, in.own), "an import of "+path)
	case in.own != "":
		s.Note(peer.Manual, a.Instructions, "has instructions of its own, so left alone; 'belay trail install --adopt' shares them")
	default:
		s.Link(a.Instructions, path)
	}
}

// above joins two texts with a blank line. A byte-order mark stays first.
func above(first, second string) string {
	if first == "" || second == "" {
		return first + second
	}
	rest := strings.TrimPrefix(second, "\uFEFF")
	return second[:len(second)-len(rest)] + first + "\n" + rest
}

func (m Machine) unshareInstructions(s *peer.Setup, a peer.Agent) {
	in, err := readInstructions(a)
	personal, personalErr := m.Trail.Personal()
	if personal != "" {
		personal += "\n"
	}
	switch err, text := errors.Join(err, personalErr), above(personal, in.own); {
	case err != nil:
		s.Note(peer.Failed, a.Instructions, "%v", err)
	case !in.hasBlock && in.link != m.Trail.PersonalPath():
	case text == "":
		s.Remove(a.Instructions, a.Dir, "the way to your personal instructions, which are empty")
	default:
		s.Write(a.Instructions, text, "your instructions as plain text")
	}
}

// imports returns the paths that text brings in with @, outside code.
func imports(text string) (paths []string) {
	fenced := false
	for line := range strings.Lines(text) {
		if bare := strings.TrimSpace(line); strings.HasPrefix(bare, "```") || strings.HasPrefix(bare, "~~~") {
			fenced = !fenced
		}
		for i, span := range strings.Split(line, "`") {
			for word := range strings.FieldsSeq(span) {
				path, ok := strings.CutPrefix(strings.TrimRight(word, ").,;:"), "@")
				if ok && !fenced && i%2 == 0 && strings.ContainsAny(path, "./") {
					paths = append(paths, path)
				}
			}
		}
	}
	return paths
}
