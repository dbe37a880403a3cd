package route

import (
	"cmp"
	_ "embed"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"

	"belay/internal/config"
)

// The roles, and two more names that are no model's.
const (
	Planner  = "planner"
	Executor = "executor"
	Reviewer = "reviewer"
	Fallback = "fallback"
	// Auto is whichever model [Table.Route] picks for the task at hand. Without a task it is the executor.
	Auto        = "auto"
	sessionName = "session"
)

// Roles lists the roles.
func Roles() []string { return []string{Planner, Executor, Reviewer, Fallback} }

// builtinTiers lists them from the weakest to the strongest.
func builtinTiers() []string { return []string{"tiny", "small", "medium", "large", "huge"} }

//go:embed routing.json
var builtinJSON []byte

type defaults struct {
	Tiers    map[string]config.Tier
	Keywords map[string][]string
	Rules    []config.RoutingRule
}

var builtin = sync.OnceValue(func() (d defaults) {
	if err := json.Unmarshal(builtinJSON, &d); err != nil {
		panic(err)
	}
	return d
})

// tierNames lists the built-in tiers, then the user's own.
func (r *Router) tierNames() []string {
	own := slices.Sorted(maps.Keys(r.opts.Settings.Tiers))
	return append(builtinTiers(), slices.DeleteFunc(own, func(name string) bool { return slices.Contains(builtinTiers(), name) })...)
}

// IsTier reports whether a name, with or without a count of failures, is a tier's or a role's and not a model's.
func (r *Router) IsTier(name string) bool {
	name, _ = cutFailures(name)
	return name == "" || slices.Contains(r.tierNames(), name) || isReserved(name)
}

func isReserved(name string) bool {
	return name == Auto || name == sessionName || slices.Contains(Roles(), name)
}

// afterFailures names the model that follows that many failures of name's.
func afterFailures(name string, failures int) string {
	if failures == 0 {
		return name
	}
	return name + "+" + strconv.Itoa(failures)
}

// cutFailures splits NAME+N. Several counts add up.
func cutFailures(name string) (string, int) {
	if i := strings.LastIndex(name, "+"); i >= 0 {
		if n, err := strconv.ParseUint(name[i+1:], 10, 20); err == nil {
			name, earlier := cutFailures(name[:i])
			return name, earlier + int(n)
		}
	}
	return name, 0
}

// assigned returns what the settings give a role, or "".
func (r *Router) assigned(role string) string {
	roles := r.opts.Settings.Routing.Roles
	return map[string]string{Planner: roles.Planner, Executor: roles.Executor, Reviewer: roles.Reviewer, Fallback: roles.Fallback}[role]
}

// standsFor returns the name that a role passes its work to.
func (r *Router) standsFor(role string) string {
	return cmp.Or(r.assigned(role), map[string]string{Planner: "large", Executor: "medium", Auto: Executor}[role], Planner)
}

// Export returns the table's settings with all that is built in spelt out.
func (r *Router) Export() config.Models {
	s := r.opts.Settings
	all := config.Models{Tiers: map[string]config.Tier{}, ProviderTiers: s.ProviderTiers, PerModel: s.PerModel, Routing: s.Routing}
	for _, name := range r.tierNames() {
		all.Tiers[name] = overlay(builtin().Tiers[name], s.Tiers[name])
	}
	all.Routing.Rules, all.Routing.Keywords = r.rules(), map[string][]string{}
	for class := range builtin().Keywords {
		all.Routing.Keywords[class] = r.keywords(class)
	}
	return all
}

func overlay(below, above config.Tier) config.Tier {
	return config.Tier{
		Model: cmp.Or(above.Model, below.Model), ThinkingLevel: cmp.Or(above.ThinkingLevel, below.ThinkingLevel),
		Instructions: cmp.Or(above.Instructions, below.Instructions),
	}
}
