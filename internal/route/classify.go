package route

import (
	"cmp"
	"slices"
	"strings"

	"belay/internal/config"
	"belay/internal/memory/words"
)

// A Complexity says how hard a task is, or how much a mistake in it costs.
type Complexity string

// The complexities.
const (
	Low      Complexity = "low"
	Medium   Complexity = "medium"
	High     Complexity = "high"
	Critical Complexity = "critical"
)

func complexities() []string {
	return []string{string(Low), string(Medium), string(High), string(Critical)}
}

func (c Complexity) rank() int { return slices.Index(complexities(), string(c)) }

// Exceeds reports whether c is greater than other. Any is greater than "".
func (c Complexity) Exceeds(other Complexity) bool { return c.rank() > other.rank() }

// taskTypes are in the order in which they win a tie.
func taskTypes() []string {
	return []string{"review", "planning", "documentation", "bug-fix", "refactoring", "coding"}
}

// A Class is what a task's words say of it.
type Class struct {
	Complexity Complexity `json:"complexity"`
	Type       string     `json:"type"`
	// Keywords are the words that decided the complexity.
	Keywords []string `json:"keywords,omitempty"`
	// Rules are those that the task meets, the winner first.
	Rules []config.RoutingRule `json:"rules"`
	Role  string               `json:"role"`
}

// Classify gives a task the greatest complexity, and the most frequent type, that its words mark.
func (r *Router) Classify(task string) Class {
	text := stems(task)
	class := Class{Complexity: Medium, Type: "coding", Role: Executor}
	for _, complexity := range complexities() {
		if found := text.among(r.keywords(complexity)); len(found) > 0 {
			class.Complexity, class.Keywords = Complexity(complexity), found
		}
	}
	most := 0
	for _, kind := range taskTypes() {
		if found := len(text.among(r.keywords(kind))); found > most {
			class.Type, most = kind, found
		}
	}
	class.Rules = slices.DeleteFunc(r.rules(), func(rule config.RoutingRule) bool {
		return rule.Complexity != "" && Complexity(rule.Complexity) != class.Complexity ||
			rule.Type != "" && rule.Type != class.Type || len(rule.Keywords) > 0 && len(text.among(rule.Keywords)) == 0
	})
	if len(class.Rules) > 0 {
		class.Role = class.Rules[0].Role
	}
	return class
}

func (r *Router) keywords(class string) []string {
	if own, set := r.opts.Settings.Routing.Keywords[class]; set {
		return own
	}
	return builtin().Keywords[class]
}

// rules returns them by priority. Of equals, the one that was set last comes first, and a built-in one last.
func (r *Router) rules() []config.RoutingRule {
	rules := slices.Clone(r.opts.Settings.Routing.Rules)
	slices.Reverse(rules)
	rules = append(rules, builtin().Rules...)
	slices.SortStableFunc(rules, func(a, b config.RoutingRule) int { return cmp.Compare(b.Priority, a.Priority) })
	return rules
}

// stemmed text is small-letter words without their endings, each between two spaces.
type stemmed string

func stems(text string) stemmed {
	return stemmed(" " + strings.Join(words.Clipped(text), " ") + " ")
}

// among returns the keywords that the text holds as whole words.
func (s stemmed) among(keywords []string) (found []string) {
	for _, keyword := range keywords {
		if strings.Contains(string(s), string(stems(keyword))) && strings.TrimSpace(keyword) != "" {
			found = append(found, keyword)
		}
	}
	return found
}
