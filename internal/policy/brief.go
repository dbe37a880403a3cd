package policy

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"belay/internal/memory/words"
)

// Relevant returns at most top of the policies that share words with a task, the best first.
// A word in a name, a tag or a category counts for more than one in the text.
func Relevant(policies []*Policy, task string, top int) []*Policy {
	scores := map[*Policy]float64{}
	for _, term := range slices.Compact(slices.Sorted(slices.Values(words.Terms(task)))) {
		weights := map[*Policy]float64{}
		for _, p := range policies {
			if slices.Contains(words.Terms(strings.Join(append([]string{p.Slug, p.Name, p.Category}, p.Tags...), " ")), term) {
				weights[p] = 3
			} else if slices.Contains(words.Terms(p.prose), term) {
				weights[p] = 1
			}
		}
		for p, weight := range weights {
			scores[p] += weight / float64(len(weights)) // a word that many have says little
		}
	}
	found := slices.DeleteFunc(slices.Clone(policies), func(p *Policy) bool { return scores[p] == 0 })
	slices.SortStableFunc(found, func(a, b *Policy) int { return cmp.Compare(scores[b], scores[a]) })
	return found[:min(top, len(found))]
}

// Instructions returns the policy as a section of a CLAUDE.md or an AGENTS.md.
func (p *Policy) Instructions() string {
	var text strings.Builder
	fmt.Fprintf(&text, "## %s\n\nThis policy is %s, and is checked at the stage %s.\n", p.Name, p.Level, p.Stage)
	inFence, blank := false, false
	for line := range strings.SplitSeq("\n"+strings.TrimSpace(p.prose), "\n") {
		if strings.HasPrefix(line, "```") {
			inFence = !inFence
		} else if !inFence && strings.HasPrefix(line, "#") {
			line = "#" + line
		}
		if line != "" || !blank || inFence {
			text.WriteString(line + "\n")
		}
		blank = line == ""
	}
	if p.Protects != nil {
		fmt.Fprintf(&text, "\nDo not change: %s.\n", strings.Join(p.Protects, ", "))
	}
	for _, r := range p.rules {
		fmt.Fprintf(&text, "\n- %s. With %s, avoid: %s.\n", r.Title, strings.Join(r.Keywords, ", "), strings.Join(r.AntiPatterns, ", "))
	}
	return text.String()
}
