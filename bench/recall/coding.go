package main

import (
	_ "embed"
	"encoding/json"
)

// coding is model-written and model-labelled, about a project that does not exist.
//
//go:embed coding.json
var coding []byte

func codingSet() ([]set, error) {
	var s set
	err := json.Unmarshal(coding, &s)
	return []set{s}, err
}
