package config

import (
	"cmp"
	"encoding/json"
	"os"
	"reflect"
	"slices"

	"github.com/tailscale/hujson"
)

// A Claim is a value in a project's settings that counts only once trusted.
type Claim struct {
	// Key names a setting, or one entry of a map: "mcpServers.docs".
	Key string `json:"key"`
	// Value is compact JSON, so comments and layout do not change it.
	Value json.RawMessage `json:"-"`
	// Shown is Value with any credential in it hidden.
	Shown  json.RawMessage `json:"value"`
	Source Source          `json:"source"`
}

func newClaim(f field, node hujson.Value, source Source) Claim {
	return Claim{Key: f.key(), Value: standard(node), Shown: redacted(node, f), Source: source}
}

func (a assignment) claim() Claim { return newClaim(a.target(), a.node, a.source) }

// Claims lists all in a project's settings that may need trust.
func Claims(home, workspace string) ([]Claim, error) {
	doc, err := readProject(home, workspace)
	var claims []Claim
	for _, a := range doc.values {
		if a.guarded {
			claims = append(claims, a.claim())
		}
	}
	for _, p := range doc.profiles {
		claims = append(claims, p.claim())
	}
	return claims, err
}

// readProject finds nothing when belay runs in the user's home folder, where
// the project's file would be the user's own.
func readProject(home, workspace string) (document, error) {
	if workspace == "" {
		return document{}, nil
	}
	if project, err := os.Stat(ProjectFile(workspace)); err == nil {
		if user, err := os.Stat(UserFile(home)); err == nil && os.SameFile(user, project) {
			return document{}, nil
		}
	}
	return readDocument(FromProject, ProjectFile(workspace))
}

// tightens reports whether a gives away nothing that the current value holds.
func (a assignment) tightens(current reflect.Value) bool {
	order := a.list("tighten")
	if order == nil {
		return false
	}
	if wanted, ok := number(a.value); ok {
		limit, _ := number(current)
		return wanted > 0 && (limit == 0 || wanted <= limit)
	}
	wanted := slices.Index(order, a.value.String())
	held := slices.Index(order, cmp.Or(current.String(), "unset"))
	return a.value.Equal(current) || wanted >= 0 && (held < 0 || wanted < held)
}
