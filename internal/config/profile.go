package config

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

// A profile is a named set of settings.
type profile struct {
	name   string
	values []assignment
	node   hujson.Value
	source Source
}

func (p profile) claim() Claim { return newClaim(profileField(p.name), p.node, p.source) }

func profileField(name string) field { return field{path: []string{"profiles", name}, typ: root().typ} }

// builtinProfiles are named after the permission profile that each one sets.
func builtinProfiles() []string { return []string{"readonly", "workspace", "full"} }

// A Profile describes a set of settings that can be picked by name.
type Profile struct {
	Name   string `json:"name"`
	Active bool   `json:"active"`
	Source Source `json:"source"`
	// Keys are the settings that it gives values to.
	Keys []string `json:"keys"`
}

// Profiles lists those that can be picked: the built-in ones, then by name.
func (l *Loaded) Profiles() []Profile {
	var list []Profile
	for _, name := range l.profileNames() {
		p, _ := l.profile(name)
		keys := make([]string, len(p.values))
		for i, a := range p.values {
			keys[i] = a.key()
		}
		list = append(list, Profile{Name: name, Active: name == l.Profile, Source: p.source, Keys: keys})
	}
	return list
}

func (l *Loaded) profileNames() []string {
	return append(builtinProfiles(), slices.Sorted(maps.Keys(l.profiles))...)
}

func (l *Loaded) profile(name string) (profile, error) {
	if p, ok := l.profiles[name]; ok {
		return p, nil
	}
	if slices.Contains(builtinProfiles(), name) {
		doc, err := parseDocument(Source{Layer: FromProfile, Name: name}, `{"permissions": {"profile": "`+name+`"}}`)
		return profile{name: name, values: doc.values, source: Source{Layer: FromDefault}}, err
	}
	problem := fmt.Sprintf("no profile is named %q; there are %s", name, strings.Join(l.profileNames(), ", "))
	if slices.ContainsFunc(l.Withheld, func(c Claim) bool { return c.Key == "profiles."+name }) {
		problem = fmt.Sprintf("the profile %q is this project's and is not trusted; run 'belay trust', or pass --trust", name)
	}
	return profile{}, &Error{Problem: problem}
}
