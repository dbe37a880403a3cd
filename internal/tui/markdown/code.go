package markdown

import (
	"strings"

	"github.com/alecthomas/chroma/v3"
	"github.com/alecthomas/chroma/v3/lexers"

	"belay/internal/tui/styled"
)

// maxLexed is the most text that is coloured at once.
const maxLexed = 2000

// A fence is an open block of code.
type fence struct {
	marks, indent, language string

	lexer chroma.Lexer
	// open holds the lines since a string began that has not ended.
	open string
}

func openFence(text string) *fence {
	body := strings.TrimLeft(text, " \t")
	n := run(body)
	if n < 3 || body[0] != '`' && body[0] != '~' || strings.Contains(body[n:], "`") {
		return nil
	}
	language, _, _ := strings.Cut(strings.TrimSpace(body[n:]), " ")
	return &fence{marks: body[:n], indent: text[:len(text)-len(body)], language: language}
}

func (f *fence) closedBy(text string) bool {
	text = strings.TrimSpace(text)
	return strings.HasPrefix(text, f.marks) && run(text) == len(text)
}

func (f *fence) line(text string) styled.Line {
	text = strings.TrimPrefix(text, f.indent)
	if f.lexer == nil {
		f.lexer = lexerFor(f.language)
	}
	if len(f.open)+len(text) > maxLexed {
		f.open = ""
	} else if line := f.colour(text); line.String() == styled.New(styled.Plain, text).String() {
		return line // a lexer may rewrite what it reads, and code must be shown as it is
	}
	return styled.New(styled.Plain, text)
}

func lexerFor(language string) chroma.Lexer {
	if language != "" {
		if lexer := lexers.Get(language); lexer != nil {
			return chroma.Coalesce(lexer)
		}
	}
	return lexers.Fallback
}

func (f *fence) colour(text string) (line styled.Line) {
	source, skip := f.open+text+"\n", len(f.open)
	tokens, err := f.lexer.Tokenise(nil, source)
	if err != nil {
		return nil
	}
	for token := range tokens {
		line = line.Add(toneOf(token.Type), strings.TrimSuffix(token.Value[min(skip, len(token.Value)):], "\n"))
		skip = max(skip-len(token.Value), 0)
		f.open = ""
		if token.Type.InSubCategory(chroma.LiteralString) {
			f.open = source
		}
	}
	return line
}

func toneOf(token chroma.TokenType) styled.Tone {
	switch {
	case token.InCategory(chroma.Keyword), token == chroma.NameTag:
		return styled.Keyword
	case token.InCategory(chroma.Comment):
		return styled.Faint
	case token.InSubCategory(chroma.LiteralString), token == chroma.GenericInserted:
		return styled.Good
	case token.InSubCategory(chroma.LiteralNumber):
		return styled.Warn
	case token == chroma.NameFunction, token == chroma.NameBuiltin, token == chroma.NameClass:
		return styled.Accent
	case token == chroma.GenericDeleted:
		return styled.Bad
	}
	return styled.Plain
}
