package policy

import (
	"fmt"
	"math"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/bmatcuk/doublestar/v4"

	"belay/internal/disk"
	"belay/internal/policy/expr"
)

type function struct {
	expr.Func[*operation]
	params, help string
}

// onLists returns a function whose parameters, named with commas between, are all lists.
func onLists(params string, result expr.Kind, help string, call func(o *operation, first, last expr.Value) expr.Value) function {
	return function{params: params, help: help, Func: expr.Func[*operation]{
		Params: slices.Repeat([]expr.Kind{expr.List}, strings.Count(params, ",")+1), Result: result,
		Call: func(o *operation, args []expr.Value) expr.Value { return call(o, args[0], args[len(args)-1]) },
	}}
}

func (f function) vetted(vet func(string) error) function {
	f.Vet = vet
	return f
}

var functions = sync.OnceValue(func() map[string]function {
	return map[string]function{
		"is": onLists("labels…", expr.Truth, "the operation has one of these acts, or this name or tool", func(o *operation, labels, _ expr.Value) expr.Value {
			return expr.Bool(o.is(labels.Items...))
		}),
		"runs": onLists("patterns…", expr.List, `the commands that begin like "gh pr {create,merge}"`, func(o *operation, patterns, _ expr.Value) (found expr.Value) {
			for _, c := range o.running(patterns.Items) {
				found.Items = append(found.Items, spell(c))
			}
			return found
		}).vetted(vetGlob),
		"glob": onLists("paths, patterns…", expr.List, "the paths that fit; a pattern with no / fits a name at any depth", func(_ *operation, paths, patterns expr.Value) expr.Value {
			return paths.Keep(func(path string) bool { return fitsAny(patterns.Items, path) })
		}).vetted(vetGlob),
		"match":   onLists("texts, patterns…", expr.List, "the texts in which a regular expression is found", match).vetted(vetRegexp),
		"folders": onLists("paths, patterns…", expr.List, "the folders that fit and that hold any of the paths", folders).vetted(vetGlob),
		"files": onLists("paths…", expr.List, "the paths that are not folders", func(o *operation, paths, _ expr.Value) expr.Value {
			return paths.Keep(func(path string) bool { return !disk.IsFolder(filepath.Join(o.Root, path)) })
		}),
		"route": onLists("texts, routes…", expr.List, `NAME from the first "NAME = WORD WORD" of which the texts hold a word; * is any`, route),
		"count": onLists("list…", expr.Number, "how many items there are", func(_ *operation, list, _ expr.Value) expr.Value { return expr.Count(len(list.Items)) }),
		"number": onLists("text", expr.Number, "the number that it spells, or 0", func(_ *operation, text, _ expr.Value) expr.Value {
			number, _ := strconv.ParseFloat(strings.Join(text.Items, " "), 64)
			return expr.Value{Number: number}
		}),
		"ago":    onLists("labels…", expr.Number, "the minutes since the session last did one of these; endless if never", ago),
		"since":  onLists("after, labels…", expr.Number, `how often it has done one of these since the last of after; "" is its start`, since),
		"streak": onLists("labels…", expr.Number, "how many of its latest operations in a row were one of these", streak),
	}
})

func vetGlob(pattern string) error {
	if !doublestar.ValidatePattern(pattern) {
		return fmt.Errorf("the pattern %.60q has a bracket or brace that is not closed", pattern)
	}
	return nil
}

func vetRegexp(pattern string) error {
	_, err := regexp.Compile(pattern)
	return err
}

// fitsAny ignores letter case, as some file systems do.
func fitsAny(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		if strings.HasSuffix(pattern, "/") {
			pattern += "**"
		}
		return fitsWord(strings.TrimPrefix(pattern, "./"), name) || !strings.Contains(pattern, "/") && fitsWord(pattern, path.Base(name))
	})
}

func match(o *operation, texts, patterns expr.Value) expr.Value {
	if !texts.True() || !patterns.True() {
		return expr.Value{}
	}
	compiled, err := regexp.Compile("(?:" + strings.Join(patterns.Items, ")|(?:") + ")")
	o.fail(err)
	return texts.Keep(func(text string) bool { return err == nil && compiled.MatchString(text) })
}

func folders(_ *operation, paths, patterns expr.Value) expr.Value {
	var found []string
	for _, name := range paths.Items {
		for dir := path.Dir(name); dir != path.Dir(dir); dir = path.Dir(dir) {
			if fitsAny(patterns.Items, dir) {
				found = append(found, dir)
			}
		}
	}
	return expr.Texts(found...)
}

func route(_ *operation, texts, routes expr.Value) expr.Value {
	all := strings.ToLower(strings.Join(texts.Items, " "))
	for _, route := range routes.Items {
		name, words, _ := strings.Cut(route, "=")
		if slices.ContainsFunc(strings.Fields(strings.ToLower(words)), func(word string) bool { return word == "*" || strings.Contains(all, word) }) {
			return expr.Texts(strings.TrimSpace(name))
		}
	}
	return expr.Value{}
}

func ago(o *operation, labels, _ expr.Value) expr.Value {
	deeds := o.deeds()
	if i := latest(deeds, labels.Items); i >= 0 {
		return expr.Value{Number: o.now.Sub(deeds[i].at).Minutes()}
	}
	return expr.Value{Number: math.Inf(1)}
}

func since(o *operation, after, labels expr.Value) (count expr.Value) {
	deeds := o.deeds()
	for _, d := range deeds[latest(deeds, after.Items)+1:] {
		if overlap(d.labels, labels.Items) {
			count.Number++
		}
	}
	return count
}

func streak(o *operation, labels, _ expr.Value) (count expr.Value) {
	for _, d := range slices.Backward(o.deeds()) {
		if !overlap(d.labels, labels.Items) {
			break
		}
		count.Number++
	}
	return count
}
