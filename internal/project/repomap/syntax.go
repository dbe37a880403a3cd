package repomap

import (
	"bytes"
	"slices"
	"strings"
)

// A syntax is the little that must be known of a language to find its definitions.
type syntax struct {
	name string
	// spans are the openings and endings of comments, and of strings that can hold a newline.
	spans [][2]string
	// keywords define the word after them; those of topLevel only when not indented.
	keywords, topLevel []string
	// bare is set where a function is defined with no keyword.
	bare bool
	// deepest is the most indentation that a definition has, in spaces or tabs.
	deepest int
}

func syntaxOf(language string) syntax {
	slashes, hashes := [][2]string{{"//", "\n"}, {"/*", "*/"}}, [][2]string{{"#", "\n"}}
	backticks, triples := [2]string{"`", "`"}, [2]string{`"""`, `"""`}
	words := strings.Fields
	switch language {
	case "Go":
		return syntax{name: language, spans: append(slashes, backticks), keywords: words("func type var const")}
	case "JavaScript", "TypeScript":
		return syntax{language, append(slashes, backticks), words("function class interface enum namespace"), words("type const let var"), true, 4}
	case "Python":
		return syntax{language, append(hashes, triples, [2]string{"'''", "'''"}), words("def class"), nil, false, 4}
	case "Rust":
		return syntax{language, slashes, words("fn struct enum trait union macro_rules"), words("type const static"), false, 4}
	case "Java", "C#":
		return syntax{language, append(slashes, triples), words("class interface enum record struct"), nil, true, 8}
	case "Kotlin", "Scala", "Swift":
		return syntax{language, append(slashes, triples), words("fun def func class interface object trait struct enum protocol typealias"), nil, false, 4}
	case "Ruby":
		return syntax{language, hashes, words("def class module"), nil, false, 6}
	case "PHP":
		return syntax{language, slashes, words("function class interface trait enum"), nil, false, 4}
	case "Shell":
		return syntax{language, hashes, words("function"), nil, true, 0}
	}
	return syntax{language, slashes, words("struct class enum union"), nil, true, 0}
}

func isModifier(word []byte) bool {
	switch string(word) {
	case "export", "default", "declare", "pub", "public", "private", "protected", "internal", "static", "final", "abstract", "async", "unsafe",
		"extern", "sealed", "open", "override", "data", "case", "suspend", "inline", "partial", "readonly", "typedef", "const":
		return true
	}
	return false
}

func startsStatement(word []byte) bool {
	switch string(word) {
	case "if", "else", "for", "foreach", "while", "do", "switch", "case", "catch", "return", "throw", "new", "await", "yield", "try", "using",
		"lock", "synchronized", "assert", "function", "constructor", "super", "import":
		return true
	}
	return false
}

// defines returns the name that a trimmed line defines, if any.
func (l *syntax) defines(line []byte, top bool) []byte {
	for rest := line; ; {
		word := leadingWord(rest)
		rest = bytes.TrimLeft(rest[len(word):], " \t*!")
		if string(word) == "pub" || string(word) == "func" {
			rest = afterParentheses(rest) // a visibility, or a receiver
		}
		name := leadingWord(bytes.TrimPrefix(rest, []byte("self.")))
		if l.isKeyword(word, top) && !l.isKeyword(name, false) {
			if isC := l.bare && l.deepest == 0 && l.name != "Shell"; !isC || !bytes.ContainsAny(line, "(;=") {
				return name
			}
		}
		if !isModifier(word) && !l.isKeyword(word, false) {
			return l.bareFunction(line, top)
		}
	}
}

func (l *syntax) isKeyword(word []byte, top bool) bool {
	return slices.Contains(l.keywords, string(word)) || top && slices.Contains(l.topLevel, string(word))
}

func afterParentheses(text []byte) []byte {
	if len(text) > 0 && text[0] == '(' {
		_, text, _ = bytes.Cut(text, []byte(") "))
	}
	return text
}

// goGroup returns the keyword, with its space, of a line that opens a group of definitions.
func goGroup(line []byte) []byte {
	switch string(line) {
	case "const (", "var (", "type (":
		return line[:len(line)-1]
	}
	return nil
}

// goReceiver returns the type whose method a line defines, or nil.
func goReceiver(line []byte) []byte {
	rest, isMethod := bytes.CutPrefix(line, []byte("func ("))
	if !isMethod {
		return nil
	}
	receiver := rest[:max(bytes.IndexAny(rest, "[)"), 0)]
	return receiver[bytes.LastIndexAny(receiver, " *")+1:]
}

// bareFunction finds `Type name(...)`, and a method's `name(...) {`.
func (l *syntax) bareFunction(line []byte, top bool) []byte {
	head, _, found := bytes.Cut(line, []byte("("))
	if !l.bare || !found || bytes.ContainsAny(head, "=.\"'/?+") || startsStatement(leadingWord(line)) {
		return nil
	}
	head = bytes.TrimSpace(head)
	start := bytes.LastIndexAny(head, " \t*&:") + 1
	opens := bytes.HasSuffix(line, []byte("{")) && !bytes.Contains(line, []byte("=>")) && !bytes.Contains(line, []byte("function"))
	typed := start > 0 && len(l.topLevel) == 0 && l.name != "Shell" && (top || !bytes.HasSuffix(line, []byte(";")))
	if opens && !bytes.HasSuffix(line, []byte("({")) && !bytes.HasSuffix(line, []byte(", {")) || typed {
		return leadingWord(head[start:])
	}
	return nil
}

// isPrivate reports whether only files nearby can mean this definition by its name.
func (l *syntax) isPrivate(name, line []byte) bool {
	switch l.name {
	case "Go":
		return name[0] < 'A' || name[0] > 'Z'
	case "Rust":
		return !bytes.HasPrefix(line, []byte("pub"))
	case "C":
		return bytes.HasPrefix(line, []byte("static "))
	case "JavaScript", "TypeScript":
		if slices.Contains(l.topLevel, string(leadingWord(line))) {
			return true // not exported
		}
	}
	return name[0] == '_' || bytes.HasPrefix(line, []byte("private "))
}
