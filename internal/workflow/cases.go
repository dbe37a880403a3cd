package workflow

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/tailscale/hujson"

	"belay/internal/plainjson"
)

// A Case is one alternative of a value phase. With cases, a conclusion such as
// "completed" follows from the evidence, and is not a model's word.
type Case struct {
	When   []string        `json:"when,omitempty" jsonschema:"selectors that must all hold"`
	Unless []string        `json:"unless,omitempty" jsonschema:"selectors of which none may hold"`
	Value  json.RawMessage `json:"value" jsonschema:"any JSON; each text in it is a template"`
}

func (c Case) fits(s scope) bool {
	holds := func(selector string) bool { return parseTemplate(selector).value(s).truthy() }
	fails := func(selector string) bool { return !holds(selector) }
	return !slices.ContainsFunc(c.When, fails) && !slices.ContainsFunc(c.Unless, holds)
}

func valueJob(p *Phase, s *step) job {
	chosen := p.Value
	if i := slices.IndexFunc(p.Cases, func(c Case) bool { return c.fits(s.scope) }); i >= 0 {
		chosen = p.Cases[i].Value
	}
	result := mapTexts(chosen, func(text string) json.RawMessage { return parseTemplate(text).value(s.scope).json() })
	return job{content: string(result), do: func(context.Context, record, func(string) error) Outcome { return Outcome{Result: result} }}
}

// mapTexts replaces each text in data that is not a field's name, and keeps the fields' order.
func mapTexts(data json.RawMessage, replace func(text string) json.RawMessage) json.RawMessage {
	var visit func(*hujson.Value)
	visit = func(v *hujson.Value) {
		switch node := v.Value.(type) {
		case hujson.Literal:
			if node.Kind() == '"' {
				v.Value = hujson.Literal(replace(node.String()))
			}
		case *hujson.Array:
			for i := range node.Elements {
				visit(&node.Elements[i])
			}
		case *hujson.Object:
			for i := range node.Members {
				visit(&node.Members[i].Value)
			}
		}
	}
	tree, _ := hujson.Parse(plainjson.Raw(data)) // it was decoded as JSON
	visit(&tree)
	return tree.Pack()
}

func (v *validator) checkCases(p placedPhase, in locals) {
	checkValue := func(key string, data json.RawMessage) {
		mapTexts(data, func(text string) json.RawMessage {
			v.checkTemplate(key+".value", text, in)
			return null
		})
	}
	checkValue(p.key, p.Value)
	for i, c := range p.Cases {
		key := keyOf(p.key+".cases", i)
		v.require(c.Value != nil && len(c.When)+len(c.Unless) > 0, key, `a case needs a "value", and "when" or "unless"`)
		for j, selector := range c.When {
			v.checkSelector(keyOf(key+".when", j), selector, in)
		}
		for j, selector := range c.Unless {
			v.checkSelector(keyOf(key+".unless", j), selector, in)
		}
		checkValue(key, c.Value)
	}
}
