package markdown

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"belay/internal/tui/styled"
)

const (
	openers     = "\\`*_~["
	punctuation = "!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~"
	// reach bounds the search for a closing mark, which keeps a line of stray ones linear.
	reach = 2000
)

// inline draws code, emphasis and links. A mark that is not closed stays as it is.
func inline(text string, tone styled.Tone) (line styled.Line) {
	written := 0
	for i := 0; i < len(text); {
		if strings.IndexByte(openers, text[i]) < 0 {
			i++
			continue
		}
		marked, n := markup(text[:i], text[i:min(i+reach, len(text))], tone)
		if marked != nil {
			line = append(append(line, styled.New(tone, text[written:i])...), marked...)
			written = i + n
		}
		i += n
	}
	return append(line, styled.New(tone, text[written:])...)
}

// markup draws what opens text and returns its length, or nil and how much to skip.
func markup(before, text string, tone styled.Tone) (styled.Line, int) {
	n := run(text)
	switch text[0] {
	case '\\':
		if len(text) > 1 && strings.IndexByte(punctuation, text[1]) >= 0 {
			return styled.New(tone, text[1:2]), 2
		}
		return nil, 1
	case '[':
		return link(text, tone)
	case '`':
		if end := codeEnd(text); end > 0 {
			return styled.New(tone|styled.Code, strings.TrimSpace(text[n:end-n])), end
		}
		return nil, n
	}
	previous, _ := utf8.DecodeLastRuneInString(before)
	if n > 3 || n == len(text) || text[n] == ' ' || text[0] == '~' && n != 2 || isWord(previous) && (text[0] == '_' || n == 1) {
		return nil, n
	}
	end := emphasisEnd(text, n)
	if end < 0 {
		return nil, n
	}
	emphasis := []styled.Tone{styled.Italic, styled.Strong, styled.Strong | styled.Italic}[n-1]
	if text[0] == '~' {
		emphasis = styled.Struck
	}
	return inline(text[n:end], tone|emphasis), end + n
}

// link shows the address beside the label, so that a label cannot hide it.
func link(text string, tone styled.Tone) (styled.Line, int) {
	label, rest, _ := strings.Cut(text[1:], "]")
	address, _, closed := strings.Cut(rest, ")")
	address, opened := strings.CutPrefix(address, "(")
	if !opened || !closed || !strings.ContainsAny(address, "./#") || strings.Contains(address, " ") {
		return nil, 1
	}
	length := len(label) + len(address) + len("[]()")
	if label == address {
		return styled.New(tone|styled.Link, address), length
	}
	return inline(label, tone).Add(styled.Faint, " (").Add(styled.Faint|styled.Link, address).Add(styled.Faint, ")"), length
}

// codeEnd returns the end of the code that opens text, or -1.
func codeEnd(text string) int {
	n := run(text)
	for i := n; i < len(text); i += run(text[i:]) {
		if text[i] == '`' && run(text[i:]) == n {
			return i + n
		}
	}
	return -1
}

// emphasisEnd returns where the n marks that open text are closed, or -1.
func emphasisEnd(text string, n int) int {
	for i := n; i < len(text); {
		length := run(text[i:])
		next, _ := utf8.DecodeRuneInString(text[i+length:])
		if text[i] == '`' {
			length = max(codeEnd(text[i:]), length)
		} else if text[i] == text[0] && (length == n || length == 3) && text[i-1] != ' ' && (text[0] != '_' || !isWord(next)) {
			return i + length - n
		}
		i += length
	}
	return -1
}

// run counts how often the first byte of text is repeated.
func run(text string) (n int) {
	for n < len(text) && text[n] == text[0] {
		n++
	}
	return n
}

func isWord(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }
