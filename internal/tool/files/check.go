package files

import (
	"encoding/json"
	"errors"
	"fmt"
	"go/parser"
	"go/token"
	"io"
	"path"
	"regexp"
	"strings"
	"sync"

	"github.com/pelletier/go-toml/v2"
	"go.yaml.in/yaml/v3"
	"mvdan.cc/sh/v3/syntax"

	"belay/internal/secret"
	"belay/internal/tool/files/edit"
	"belay/internal/tool/files/nesting"
)

// checkText refuses new content that stands in for the real thing: a mask for
// a secret, or a comment for lines that the model did not care to repeat.
func checkText(before, after []byte) error {
	const minLost = 5
	was, now := edit.Decode(before), edit.Decode(after)
	if secret.HasMask(now) && maskedLines(now) > maskedLines(was) {
		return errors.New("the new text holds a mask, which would overwrite the real secret; use replace_in_file on the text before or after it")
	}
	lost := strings.Count(was, "\n") - strings.Count(now, "\n")
	if lost < minLost {
		return nil
	}
	had := map[string]bool{}
	for line := range strings.Lines(was) {
		had[strings.TrimSpace(line)] = true
	}
	for line := range strings.Lines(now) {
		if line = strings.TrimSpace(line); !had[line] && placeholder().MatchString(line) {
			return fmt.Errorf("%q would take the place of %d real lines; write them out, or use replace_in_file on just the part that changes", line, lost)
		}
	}
	return nil
}

func maskedLines(text string) (n int) {
	for line := range strings.Lines(text) {
		if secret.HasMask(line) {
			n++
		}
	}
	return n
}

// placeholder matches a short comment that says more text belongs here.
var placeholder = sync.OnceValue(func() *regexp.Regexp {
	const (
		opening = `^(//|#|/\*|\{/\*|<!--|--|;|%|\(|\[|\.\.\.|…)`
		dots    = `(\.\.\.|…)`
		rest    = `\b(rest|remainder|remaining|existing|previous|original|other|everything else)\b`
		asIs    = `\b(unchanged|the same|as before|as is|omitted|goes? here)\b`
	)
	return regexp.MustCompile(`(?i)` + opening + `(` + strings.Join([]string{
		`.{0,20}` + rest + `.{0,50}(` + asIs + `|` + dots + `\W*$)`,
		`\W*` + dots + `?\W*(the )?(rest|remainder) of (the |your )?(code|file|functions?|methods?|class|implementation|content)\W*$`,
		`\W*` + rest + ` (code|lines|functions|methods)\W*$`,
		`\W*` + dots + ` .{0,20}(` + rest + `|` + asIs + `)`,
		`\W*(\w+ ){0,2}` + asIs + `\W*$`,
		`.{0,50}\bfor brevity\b`,
	}, "|") + `)`)
})

// brokenSyntax returns the error of a file that parsed before and no longer does.
func brokenSyntax(name string, before, after []byte) error {
	const maxParsed = 1 << 20
	if before == nil || after == nil || len(after) > maxParsed {
		return nil
	}
	if err := parse(name, edit.Decode(after)); err != nil && parse(name, edit.Decode(before)) == nil {
		return err
	}
	return nil
}

func parse(name, text string) (err error) {
	switch strings.ToLower(path.Ext(name)) {
	case ".go":
		_, err = parser.ParseFile(token.NewFileSet(), name, text, parser.SkipObjectResolution)
	case ".sh", ".bash":
		_, err = syntax.NewParser().Parse(strings.NewReader(text), name)
	case ".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts":
		err = nesting.Script(text)
	case ".py", ".pyi":
		err = nesting.Python(strings.ReplaceAll(text, "\r\n", "\n"))
	case ".json":
		err = json.Unmarshal([]byte(text), new(json.RawMessage))
		if at, ok := errors.AsType[*json.SyntaxError](err); ok {
			err = fmt.Errorf("line %d: %w", edit.LineAt(text, int(max(0, at.Offset-1))), err)
		}
	case ".toml":
		err = toml.Unmarshal([]byte(text), &struct{}{})
		if at, ok := errors.AsType[*toml.DecodeError](err); ok {
			line, _ := at.Position()
			err = fmt.Errorf("line %d: %w", line, err)
		}
	case ".yaml", ".yml":
		for documents := yaml.NewDecoder(strings.NewReader(text)); err == nil; {
			if err = documents.Decode(new(yaml.Node)); errors.Is(err, io.EOF) {
				return nil
			}
		}
	}
	return err
}
