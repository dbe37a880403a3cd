package tool

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"unicode"

	"belay/internal/memory/words"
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

// stems returns the starts of the telling words of text.
func stems(text string) (found []string) {
	const idle = " the and for with what that thi are how its from can doe which all any was you your has into tool " // as clipped
	for _, word := range words.Clipped(text, "er") {
		if len(word) >= 3 && !strings.Contains(idle, " "+word+" ") {
			found = append(found, word[:min(len(word), 6)])
		}
	}
	return found
}
