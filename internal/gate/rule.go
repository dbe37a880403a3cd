package gate

import (
	"net"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/text/unicode/norm"

	"belay/internal/cmdline"
	"belay/internal/config"
	"belay/internal/tool"
)

// A rule is a [config.Rule], ready to match. One that allows matches only what
// it spells out; one that asks or denies matches every spelling of it.
type rule struct {
	verdict    Verdict
	text, kind string
	patterns   []string
	// power is set for a rule that names a whole access, and has no patterns.
	power tool.Access
}

func compile[T ~string](verdict Verdict, texts []T, options *Options) ([]rule, error) {
	var rules []rule
	for _, text := range texts {
		kind, patterns, err := config.Rule(text).Parse()
		if err != nil {
			return nil, err
		}
		r := rule{verdict: verdict, text: strings.TrimSpace(string(text)), kind: kind, patterns: patterns}
		if patterns == nil {
			r.power = map[string]tool.Access{"write": tool.Write, "shell": tool.Shell, "network": tool.Network}[kind]
		} else if kind == "read" || kind == "write" {
			r.patterns[0] = anchor(patterns[0], options)
		}
		rules = append(rules, r)
	}
	return rules, nil
}

// anchor rewrites a path pattern for resolved paths. As in .gitignore, a bare name matches at any depth.
func anchor(pattern string, options *Options) string {
	root := config.EscapePattern(filepath.ToSlash(options.Root))
	switch pattern = strings.TrimSuffix(pattern, "/"); {
	case pattern == "~" || strings.HasPrefix(pattern, "~/"):
		pattern = config.EscapePattern(filepath.ToSlash(options.Home)) + pattern[1:]
	case pattern == ".." || strings.HasPrefix(pattern, "../"):
		pattern = root + "/" + pattern
	case pattern != "." && pattern != "" && !strings.Contains(pattern, "/"):
		pattern = "**/" + pattern
	}
	return strings.TrimPrefix(path.Clean(pattern+"/**"), root+"/")
}

func (r rule) same(other rule) bool {
	return r.kind == other.kind && slices.Equal(r.patterns, other.patterns)
}

// coversPath reports whether the rule names a resolved path, or a folder that holds it.
func (r rule) coversPath(resolved string) bool {
	if r.verdict != Allow {
		return doublestar.MatchUnvalidated(foldPath(r.patterns[0]), foldPath(resolved))
	}
	return isAbsolute(r.patterns[0]) == isAbsolute(resolved) && doublestar.MatchUnvalidated(r.patterns[0], resolved)
}

// liesIn reports whether what the rule names is inside a resolved folder.
func (r rule) liesIn(folder string) bool {
	return folder == "." && !isAbsolute(r.patterns[0]) || strings.HasPrefix(foldPath(r.patterns[0]), foldPath(folder)+"/")
}

// foldPath makes the spellings equal that macOS takes for one file: letter case, and accents joined or apart.
func foldPath(name string) string { return norm.NFC.String(strings.ToLower(name)) }

func isAbsolute(name string) bool { return strings.HasPrefix(name, "/") || filepath.IsAbs(name) }

func (r rule) coversName(name string) bool {
	return doublestar.MatchUnvalidated(strings.ToLower(r.patterns[0]), strings.ToLower(name))
}

// coversHost matches a host with or without its port, as the rule has it.
func (r rule) coversHost(host string) bool {
	name, _, err := net.SplitHostPort(host)
	if err != nil {
		name = host
	}
	return r.coversName(host) || r.coversName(strings.TrimSuffix(name, "."))
}

// matchWord is [path.Match] with no special place for a slash.
func matchWord(pattern, word string) bool {
	matched, _ := path.Match(strings.ReplaceAll(pattern, "/", "\x00"), strings.ReplaceAll(word, "/", "\x00"))
	return matched
}

// allows reports whether a call begins, for certain, with the rule's words.
func (r rule) allows(c cmdline.Call) bool {
	return !c.Altered && len(c.Words) >= len(r.patterns) &&
		slices.EqualFunc(r.patterns, c.Words[:len(r.patterns)], func(pattern string, word cmdline.Word) bool {
			return !word.Unknown && matchWord(pattern, word.Text)
		})
}

// A likelihood says whether a rule applies to a call that is only partly known.
type likelihood int

const (
	never likelihood = iota
	perhaps
	surely
)

// catches matches the program from any folder, the rule's options in any place
// and bundle, and its other words in their order.
func (r rule) catches(c cmdline.Call) likelihood {
	name := c.Name()
	if name == "" {
		return perhaps
	}
	if !matchWord(strings.ToLower(path.Base(r.patterns[0])), name) {
		return never
	}
	result, operands := surely, c.Operands()
	for n, pattern := range r.patterns[1:] {
		if strings.HasPrefix(pattern, "-") {
			if !hasFlag(c, pattern) {
				result = min(result, couldBe(pattern, c.Words[1:]))
			}
			continue
		}
		candidates := operands
		if name == "git" && n == 0 {
			candidates = operands[:min(1, len(operands))] // its subcommand has a fixed place
		}
		if i := slices.IndexFunc(candidates, func(i int) bool { return matchWord(pattern, c.Arg(i)) }); i >= 0 {
			operands = operands[i+1:]
		} else {
			result = min(result, couldBe(pattern, wordsAt(c, candidates)))
		}
	}
	return result
}

func hasFlag(c cmdline.Call, pattern string) bool {
	if slices.ContainsFunc(c.Words[1:], func(w cmdline.Word) bool { return matchWord(pattern, w.Text) }) {
		return true
	}
	if long, ok := strings.CutPrefix(pattern, "--"); ok {
		return c.Option("", long) > 0
	}
	return !strings.ContainsFunc(pattern[1:], func(letter rune) bool { return c.Option(string(letter)) == 0 })
}

// couldBe says whether any of words may turn into what pattern names.
func couldBe(pattern string, words []cmdline.Word) likelihood {
	if slices.ContainsFunc(words, func(w cmdline.Word) bool { return w.Unknown || w.Glob && matchWord(w.Text, pattern) }) {
		return perhaps
	}
	return never
}

func wordsAt(c cmdline.Call, indexes []int) []cmdline.Word {
	words := make([]cmdline.Word, len(indexes))
	for n, i := range indexes {
		words[n] = c.Words[i]
	}
	return words
}

// commandRule returns the rule for a call's words up to index last, or "" when no rule can name them.
func commandRule(c cmdline.Call, last int) string {
	var texts []string
	for _, word := range c.Words[:last+1] {
		text := word.Text
		if c.Altered || word.Unknown || len(text) > 200 || strings.ContainsAny(text, "\"\n") {
			return ""
		}
		if text == "" || strings.ContainsAny(text, " \t';|&<>()`$*?[\\") {
			text = `"` + text + `"`
		}
		texts = append(texts, text)
	}
	return "shell(" + strings.Join(texts, " ") + ")"
}

// usualRule returns the rule for a call and its like: the program, with its
// subcommand or script where the program alone would allow too much.
func usualRule(c cmdline.Call) string {
	last := 0
	if cmdline.Among(strings.TrimRight(c.Name(), "0123456789."), `git gh go cargo npm npx pnpm yarn bun deno pip uv poetry bundle
		dotnet docker kubectl make mvn gradle sh bash zsh python node ruby perl php rm source`) {
		last = 1
		if cmdline.Among(c.Arg(1), "run exec tool -m -r -f -rf") {
			last = 2
		}
	}
	return commandRule(c, min(last, len(c.Words)-1))
}

// pathRule returns the rule for the files beside a resolved path, or at the top for that file alone.
func pathRule(resolved string) string {
	if dir := path.Dir(resolved); dir != "." {
		return "write(" + config.EscapePattern(dir) + "/**)"
	}
	return "write(./" + config.EscapePattern(resolved) + ")"
}
