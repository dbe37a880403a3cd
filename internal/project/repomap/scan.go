package repomap

import (
	"bytes"
	"hash/maphash"
	"strings"

	"belay/internal/project"
)

// A scanner reads files one after another, on one goroutine.
type scanner struct {
	seed maphash.Seed
	// names has a tally for the hash of every identifier met.
	names   map[uint64]tally
	file    int32
	symbols []Symbol
}

// A tally counts files. last keeps one file from counting twice.
type tally struct{ files, last int32 }

func (s *scanner) filesWith(name string) int { return int(s.names[maphash.String(s.seed, name)].files) }

// scan counts the identifiers outside comments and strings, and looks for a
// definition at the start of each line.
func (s *scanner) scan(file string, text []byte, define bool) {
	s.file++
	lang := syntaxOf(project.LanguageOf(file).Name)
	text = bytes.TrimPrefix(text, []byte("\uFEFF"))
	line, lineStart, fresh := 1, 0, true
	for i := 0; i < len(text); {
		switch c := text[i]; {
		case c == '\n':
			i++
			line, lineStart, fresh = line+1, i, true
		case c == ' ' || c == '\t':
			i++
		case isWord(c):
			if fresh && define {
				s.define(lang, file, line, text[lineStart:], i-lineStart)
			}
			word := leadingWord(text[i:])
			s.count(word)
			i, fresh = i+len(word), false
		default:
			length := lang.opaque(text[i:])
			if length > 1 {
				line += bytes.Count(text[i:i+length], []byte("\n"))
			}
			i, fresh = i+length, false
		}
	}
}

func (s *scanner) count(word []byte) {
	key := maphash.Bytes(s.seed, word)
	if t := s.names[key]; t.last != s.file {
		s.names[key] = tally{t.files + 1, s.file}
	}
}

func (s *scanner) define(lang syntax, file string, number int, rest []byte, indent int) {
	const longestLine, longestShown = 400, 100
	if indent > lang.deepest {
		return
	}
	line, _, _ := bytes.Cut(rest[indent:min(len(rest), longestLine)], []byte("\n"))
	line = bytes.TrimSpace(line)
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
	s.symbols = append(s.symbols, Symbol{
		File: file, Name: string(name), Line: number, Signature: strings.ToValidUTF8(signature, ""), private: lang.isPrivate(name, line),
	})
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
func (l syntax) opaque(text []byte) int {
	c := text[0]
	if c != '/' && c != '#' && c != '"' && c != '\'' && c != '`' {
		return 1
	}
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
