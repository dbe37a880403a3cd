package config

import (
	"encoding/json"
	"testing"
)

func TestTheSchemaAgreesWithTheLoader(t *testing.T) {
	schema, err := Schema().Resolve(nil)
	if err != nil {
		t.Fatal(err)
	}
	for text, valid := range map[string]bool{
		`{"$schema": "x", "version": 1, "model": "m", "maxCost": 1.5, "tools": "all"}`:                true,
		`{"permissions": {"deny": ["shell(git push)"]}, "providers": {"p": {"baseUrl": "http://h"}}}`: true,
		`{"profiles": {"ci": {"mode": "plan", "sandbox": {"ports": [5432]}}}}`:                        true,
		`{"models2": "m"}`:                         false,
		`{"mode": "fast"}`:                         false,
		`{"maxSteps": 0}`:                          false,
		`{"maxSteps": 1.5}`:                        false,
		`{"providers": {"p": {"apiKey": "k"}}}`:    false,
		`{"profiles": {"ci": {"maxCost": "two"}}}`: false,
	} {
		var value map[string]any
		if err := json.Unmarshal([]byte(text), &value); err != nil {
			t.Fatal(err)
		}
		_, loading := parseDocument(Source{}, text)
		if checking := schema.Validate(value); (checking == nil) != valid || (loading == nil) != valid {
			t.Errorf("%s: the schema says %v, the loader %v; want valid = %v", text, checking, loading, valid)
		}
	}
}
