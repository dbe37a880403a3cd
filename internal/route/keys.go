package route

import (
	"cmp"
	"os"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"
	"mvdan.cc/sh/v3/syntax"
)

// keyVar holds the key of whichever provider or base URL the user chose.
const keyVar = "BELAY_API_KEY"

// A credential is a key and the variable or file that it came from.
type credential struct{ value, source string }

// credential returns the key that p may be sent. Each key is tied to the
// address that it was given for, and does not follow the provider to another.
func (r *Router) credential(p *provider, login login) (credential, error) {
	set := r.opts.Settings.Providers[p.name]
	if set.APIKeyEnv != "" && !syntax.ValidName(set.APIKeyEnv) {
		return credential{}, setupErrorf("providers.%s.apiKeyEnv must name the variable that holds the key, not be the key", p.name)
	}
	var vars []string
	if cmp.Or(r.Chosen(), Custom) == p.name {
		vars = append(vars, keyVar)
	}
	own := cmp.Or(r.opts.Env.Get(p.urlVar), p.baseURL)
	tiedTo := func(address string) bool { return address == "" || p.serves(p.url, address) }
	switch {
	case set.APIKeyEnv == "" && tiedTo(own):
		vars = append(vars, p.keyVars...)
	case set.APIKeyEnv != "" && tiedTo(cmp.Or(set.BaseURL, own)):
		vars = append(vars, set.APIKeyEnv)
	}
	for _, name := range vars {
		if value := r.secret(name); value != "" {
			return checked(credential{value, name})
		}
	}
	if login.Key != "" && p.serves(p.url, cmp.Or(login.BaseURL, p.baseURL)) {
		return checked(credential{login.Key, r.authPath()})
	}
	return credential{}, nil
}

func checked(c credential) (credential, error) {
	const longestKey = 16 << 10
	if len(c.value) > longestKey || !httpguts.ValidHeaderFieldValue(c.value) {
		return credential{}, setupErrorf("the key from %s is over 16 KB, or holds a line break or a control character: copy it again", c.source)
	}
	return c, nil
}

func (r *Router) secret(variable string) string {
	return strings.TrimSpace(r.opts.Env.Get(variable))
}

// requireKey fails for a provider that cannot answer without the key it lacks.
func (r *Router) requireKey(p *provider) error {
	set := r.opts.Settings.Providers[p.name]
	switch {
	case p.key.value != "":
		return nil
	case set.APIKeyEnv != "":
		return setupErrorf("there is no key for %s at %s: set the variable that providers.%[1]s.apiKeyEnv names, or run 'belay login %[1]s'", p.name, p.where())
	case !p.hosted() || p.baseURL != "" && !p.serves(p.url, p.baseURL):
		return nil // a gateway may need none
	}
	return setupErrorf("there is no key for %s: set %s, or run 'belay login %[1]s' (keys are at %[3]s)", p.name, p.keyVars[0], p.keyPage)
}

// headers returns a provider's extra headers, with their variables filled in.
func (r *Router) headers(provider string) (map[string]string, error) {
	headers := map[string]string{}
	for name, template := range r.opts.Settings.Providers[provider].Headers {
		value := os.Expand(template, r.secret)
		setting := "providers." + provider + ".headers." + name
		switch {
		case carriesKey(name) && !strings.Contains(template, "$"):
			return nil, setupErrorf("%s would keep a key in the settings: refer to a variable, as in \"Bearer $TOKEN\"", setting)
		case slices.ContainsFunc(references(template), func(v string) bool { return r.secret(v) == "" }):
			return nil, setupErrorf("%s refers to a variable that is not set", setting)
		case !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value):
			return nil, setupErrorf("%s is not a valid HTTP header", setting)
		}
		headers[name] = value
	}
	return headers, nil
}

func carriesKey(header string) bool {
	header = strings.ToLower(header)
	return slices.ContainsFunc([]string{"authorization", "-key", "apikey", "-token", "-secret"},
		func(end string) bool { return strings.HasSuffix(header, end) })
}

// references lists the variables that a template refers to.
func references(template string) (names []string) {
	os.Expand(template, func(name string) string {
		names = append(names, name)
		return ""
	})
	return names
}

// KeyVariables names every variable that the router may read a key from.
func (r *Router) KeyVariables() []string {
	names := []string{keyVar}
	for _, p := range presets {
		names = append(names, p.keyVars...)
	}
	for _, set := range r.opts.Settings.Providers {
		if set.APIKeyEnv != "" {
			names = append(names, set.APIKeyEnv)
		}
		for header, template := range set.Headers {
			if carriesKey(header) {
				names = append(names, references(template)...)
			}
		}
	}
	return names
}

// Keys returns every key that the router knows, so that they can be masked.
func (r *Router) Keys() []string {
	var keys []string
	for _, name := range r.KeyVariables() {
		keys = append(keys, r.secret(name))
	}
	saved, _ := r.logins() // Model reports a broken file
	for _, login := range saved.Providers {
		keys = append(keys, login.Key)
	}
	slices.Sort(keys)
	return slices.DeleteFunc(slices.Compact(keys), func(key string) bool { return key == "" })
}
