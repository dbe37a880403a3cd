package repomap

import (
	"bytes"
	"hash/maphash"
	"slices"
	"strings"

	"belay/internal/project"
)

// A key is the hash of a name. In Go it covers the qualifier too, so that
// strings.Join is no use of another package's Join.
type key uint64

// A scanner reads files one after another, on one goroutine.
type scanner struct {
	seed maphash.Seed

	// These are what the last file holds. A name seldom repeats in names, for recent has the latest, each plus file.
	names   []key
	symbols []symbol
	recent  [1 << 12]key

	// These describe the file at hand: its number, its Go package, and its latest type.
	file       key
	pkg, class key
	// group is the keyword of the Go group, such as "const (", that the line is in.
	group []byte
}

// A symbol is a definition as a scan finds it.
type symbol struct {
	definition
	name string
}

func (s *scanner) hash(word []byte) key { return key(maphash.Bytes(s.seed, word)) }

func (k key) in(qualifier key) key { return k + 31*qualifier }

// scan counts the identifiers outside comments and strings, and looks for a
// definition at the start of each line.
func (s *scanner) scan(file string, text []byte, define bool) {
	s.file, s.pkg, s.class, s.group = s.file+1, 0, 0, nil
	s.names, s.symbols = s.names[:0], s.symbols[:0]
	lang := new(syntaxOf(project.LanguageOf(file).Name))
	text = bytes.TrimPrefix(text, []byte("\uFEFF"))
	line, lineStart, fresh := 1, 0, true
	var previous key
	for i := 0; i < len(text); {
		switch c := text[i]; {
		case c == '\n':
			i++
			line, lineStart, fresh = line+1, i, true
		case c == ' ' || c == '\t':
			i++
		case isWord(c):
			if fresh && define {
				s.define(lang, line, text[lineStart:], i-lineStart)
			}
			word := leadingWord(text[i:])
			name := s.hash(word)
			switch {
			case lang.name == "Go" && s.pkg == 0 && !fresh:
				s.pkg = name // the second word of a file
			case s.pkg != 0 && text[i-1] == '.':
				s.count(name.in(previous))
				s.count(name)
			case c > '9':
				s.count(name.in(s.pkg))
			}
			i, fresh, previous = i+len(word), false, name
		default:
			length := 1
			if c == '/' || c == '#' || c == '"' || c == '\'' || c == '`' {
				length = lang.opaque(text[i:])
				line += bytes.Count(text[i:i+length], []byte("\n"))
			}
			i, fresh = i+length, false
		}
	}
}

func (s *scanner) count(name key) {
	if slot := &s.recent[name%key(len(s.recent))]; *slot != name+s.file {
		*slot, s.names = name+s.file, append(s.names, name)
	}
}

func (s *scanner) define(lang *syntax, number int, rest []byte, indent int) {
	const longestLine, longestShown = 400, 100
	grouped := s.group != nil && indent == 1
	if indent > lang.deepest && !grouped {
		return
	}
	line, _, _ := bytes.Cut(rest[indent:min(len(rest), longestLine)], []byte("\n"))
	line = bytes.TrimSpace(line)
	if grouped {
		line, indent = slices.Concat(s.group, line), 0
	} else if lang.name == "Go" {
		s.group = goGroup(line)
	}
	name := lang.defines(line, indent == 0)
	if len(name) == 0 || string(name) == "_" {
		return
	}
	// A value is no part of a signature, and may be a secret.
	if at := bytes.IndexAny(line, "\"'`"); at >= 0 {
		line = line[:at]
	}
	signature := strings.TrimRight(string(line[:min(len(line), longestShown)]), " {:=(")
	if head, _, hasBody := strings.Cut(signature, " { "); hasBody {
		signature = head
	}
	symbol := symbol{name: string(name), definition: definition{
		line: int32(number), signature: strings.ToValidUTF8(signature, ""),
		key: s.hash(name).in(s.pkg), private: lang.isPrivate(name, line),
	}}
	switch receiver := goReceiver(line); {
	case receiver != nil:
		symbol.key, symbol.owner = s.hash(name), s.hash(receiver).in(s.pkg)
	case indent > 0:
		symbol.owner = s.class
	case name[0] >= 'A' && name[0] <= 'Z':
		s.class = symbol.key
	}
	s.symbols = append(s.symbols, symbol)
}

func isWord(c byte) bool {
	return c|0x20 >= 'a' && c|0x20 <= 'z' || c >= '0' && c <= '9' || c == '_' || c >= 0x80
}

func leadingWord(text []byte) []byte {
	for i, c := range text {
		if !isWord(c) {
			return text[:i]
		}
	}
	return text
}

// opaque returns the length of the comment or string that text starts with, or else 1.
func (l *syntax) opaque(text []byte) int {
	c := text[0]
	for _, pair := range l.spans {
		if bytes.HasPrefix(text, []byte(pair[0])) {
			end := bytes.Index(text[len(pair[0]):], []byte(pair[1]))
			if end < 0 {
				return len(text)
			}
			return len(pair[0]) + end + len(strings.TrimSuffix(pair[1], "\n"))
		}
	}
	if c != '"' && (c != '\'' || l.name == "Rust") { // where an apostrophe may start a lifetime
		return 1
	}
	for i := 1; i < len(text); i++ {
		switch text[i] {
		case '\\':
			i++
		case c:
			return i + 1
		case '\n':
			return i
		}
	}
	return len(text)
}
