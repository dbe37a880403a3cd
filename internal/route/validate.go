package route

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"belay/internal/config"
)

// validate finds what only the merged settings can show. No tier or role of valid ones leads back to itself.
func (r *Router) validate() error {
	s := r.opts.Settings
	for _, name := range slices.Sorted(maps.Keys(s.Tiers)) {
		if err := r.validateNewTier(name); err != nil {
			return err
		}
	}
	if err := r.validateTiers("tiers", s.Tiers); err != nil {
		return err
	}
	for _, provider := range slices.Sorted(maps.Keys(s.ProviderTiers)) {
		if !slices.Contains(r.names(), provider) {
			return setupErrorf("providerTiers.%s: there is no such provider; choose one of %s", provider, strings.Join(r.names(), ", "))
		}
		if err := r.validateTiers("providerTiers."+provider, s.ProviderTiers[provider]); err != nil {
			return err
		}
	}
	return cmp.Or(r.validateRouting(s.Routing), validateProfiles(s.PerModel))
}

func (r *Router) validateNewTier(name string) error {
	const letters = "abcdefghijklmnopqrstuvwxyz"
	switch tier := r.opts.Settings.Tiers[name]; {
	case slices.Contains(builtinTiers(), name):
	case strings.IndexAny(name, letters) != 0 || strings.Trim(name, letters+"0123456789_-") != "":
		return setupErrorf("%.40q cannot name a tier; begin with a small letter, and go on with those, digits, - and _", name)
	case isReserved(name):
		return setupErrorf("tiers.%s: that name is taken; roles are set under routing.roles", name)
	case tier.Model == "" || tier.ThinkingLevel == "" || tier.Instructions == "":
		return setupErrorf("tiers.%s: a new tier needs model, thinkingLevel and instructions; those built in are %s", name, strings.Join(builtinTiers(), ", "))
	}
	return nil
}

func (r *Router) validateTiers(key string, tiers map[string]config.Tier) error {
	for _, name := range slices.Sorted(maps.Keys(tiers)) {
		if !slices.Contains(r.tierNames(), name) {
			return setupErrorf("%s.%s: there is no such tier; define it under tiers first", key, name)
		}
		if model := tiers[name].Model; model != "" && model != sessionName && r.IsTier(model) {
			return setupErrorf("%s.%s.model: write PROVIDER/MODEL, not the name of a tier or a role", key, name)
		}
	}
	return nil
}

func (r *Router) validateRouting(routing config.Routing) error {
	names := slices.Clone(routing.Models)
	for _, role := range Roles() {
		names = append(names, r.assigned(role))
	}
	for _, name := range names {
		if plain, _ := cutFailures(name); plain != name || name != sessionName && isReserved(name) {
			return setupErrorf("routing: %.40q cannot stand there; name a tier or a model", name)
		}
	}
	for class := range routing.Keywords {
		if builtin().Keywords[class] == nil {
			return setupErrorf("routing.keywords.%s: use one of %s", class, strings.Join(slices.Concat(complexities(), taskTypes()), ", "))
		}
	}
	if i := slices.IndexFunc(routing.Rules, func(rule config.RoutingRule) bool { return rule.Role == "" }); i >= 0 {
		return setupErrorf(`rule %d of routing.rules has no "role"`, i+1)
	}
	return nil
}

func validateProfiles(profiles map[string]config.ModelSettings) error {
	const own = "model messages input system instructions tools stream stream_options store max_tokens max_completion_tokens max_output_tokens"
	for name, profile := range profiles {
		if err := validateLaunch(name, profile.Launch); err != nil {
			return err
		}
		for field := range profile.Request {
			if slices.Contains(strings.Fields(own), field) {
				return setupErrorf("models.%s.request: belay sets %q itself", name, field)
			}
		}
	}
	return nil
}
