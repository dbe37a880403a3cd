package tool

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"unicode"
)

// Search returns the tools that fit a query, best first. A query that names
// tools or families exactly gets only those.
func (r *Registry) Search(query string) []Tool {
	all, names := r.All(), namesIn(query)
	isNamed := func(t Tool, name string) bool { return t.Name == name || t.Family == name }
	unknown := func(name string) bool {
		return !slices.ContainsFunc(all, func(t Tool) bool { return t.Name == name || len(names) == 1 && isNamed(t, name) })
	}
	if !slices.ContainsFunc(names, unknown) {
		return slices.DeleteFunc(all, func(t Tool) bool {
			return !slices.ContainsFunc(names, func(name string) bool { return isNamed(t, name) })
		})
	}
	scores := score(all, stems(query))
	found := slices.DeleteFunc(all, func(t Tool) bool { return scores[t.Name] == 0 })
	slices.SortStableFunc(found, func(a, b Tool) int { return cmp.Compare(scores[b.Name], scores[a.Name]) })
	return found
}

// score counts a word for more in a name than in a description, and for more the fewer tools have it.
func score(tools []Tool, wanted []string) map[string]float64 {
	hits := make([]map[string]float64, len(wanted))
	for i := range hits {
		hits[i] = map[string]float64{}
	}
	for _, t := range tools {
		name, description := stems(t.Name), stems(t.Family+" "+t.Description)
		for i, stem := range wanted {
			if slices.Contains(name, stem) {
				hits[i][t.Name] = 2
			} else if slices.Contains(description, stem) {
				hits[i][t.Name] = 1
			}
		}
	}
	scores := map[string]float64{}
	for _, holders := range hits {
		for name, weight := range holders {
			scores[name] += weight / math.Sqrt(float64(len(holders)))
		}
	}
	return scores
}

func namesIn(query string) []string {
	return strings.FieldsFunc(query, func(c rune) bool { return c == ',' || unicode.IsSpace(c) })
}

// stems returns the telling words of text, cut so that "tests" meets "testing"
// and "committed" meets "commit".
func stems(text string) (found []string) {
	const idle = " the and for with what that this are how its from can does which all any was you your has into tool tools "
	for word := range strings.FieldsFuncSeq(strings.ToLower(text), func(c rune) bool { return !unicode.IsLetter(c) && !unicode.IsDigit(c) }) {
		if len(word) < 3 || strings.Contains(idle, " "+word+" ") {
			continue
		}
		for _, ending := range []string{"s", "ing", "ed", "er", "e"} {
			if stem := strings.TrimSuffix(word, ending); len(stem) >= 3 {
				word = stem
			}
		}
		if last := len(word) - 1; last > 2 && word[last] == word[last-1] {
			word = word[:last]
		}
		found = append(found, word[:min(len(word), 6)])
	}
	return found
}
