package astsearch

import (
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"sync"

	"belay/internal/tool"
)

// byText searches for lines that look like the pattern, and labels them as approximate.
func (o Options) byText(ctx context.Context, args arguments, reason error) (tool.Action, error) {
	expression := approximate(args.Pattern)
	if expression == "" {
		return tool.Action{}, fmt.Errorf("%w, and the pattern has no fixed text to search for instead", reason)
	}
	query, _ := json.Marshal(map[string]string{"pattern": expression, "path": args.Path, "glob": globOf(args.Language)})
	action, err := o.TextSearch.Prepare(ctx, query)
	search := action.Run
	action.Summary = args.Pattern
	action.Run = func(ctx context.Context, call tool.Call) (tool.Result, error) {
		result, err := search(ctx, call)
		result.Text = fmt.Sprintf("[backend: text-fallback; degradedReason: %v. These lines match the text /%s/: "+
			"comments and strings count, and code split over lines is missed.]\n%s", reason, expression, result.Text)
		return result, err
	}
	return action, err
}

var token = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\$+[A-Z_][A-Z0-9_]*|\$\$\$|[\pL\pN_]+|\S`) })

// approximate turns the first line of a pattern that has fixed text into a
// regular expression. It ends at a $$$, whose nodes may fill many lines.
func approximate(pattern string) string {
	for line := range strings.Lines(pattern) {
		var parts []string
		fixed := false
		for _, word := range token().FindAllString(line, -1) {
			if strings.HasPrefix(word, "$$$") && fixed {
				break
			}
			part := regexp.QuoteMeta(word)
			if len(word) > 1 && word[0] == '$' {
				part = ".*"
			} else {
				fixed = true
			}
			parts = append(parts, part)
		}
		if fixed {
			return strings.TrimSuffix(strings.Join(parts, `\s*`), `\s*,`)
		}
	}
	return ""
}

func globOf(language string) string {
	switch language = strings.ToLower(language); language {
	case "":
		return ""
	case "javascript", "js", "jsx":
		return "*.{js,jsx,mjs,cjs}"
	case "typescript", "ts":
		return "*.{ts,mts,cts}"
	case "c":
		return "*.{c,h}"
	case "cpp", "c++":
		return "*.{cc,cpp,cxx,h,hh,hpp}"
	}
	extensions := map[string]string{"python": "py", "rust": "rs", "ruby": "rb", "golang": "go", "csharp": "cs", "kotlin": "kt", "bash": "sh", "yaml": "{yaml,yml}"}
	if extension, differs := extensions[language]; differs {
		return "*." + extension
	}
	return "*." + language
}
