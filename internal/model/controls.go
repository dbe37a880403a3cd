package model

import "encoding/json"

// Controls are what a caller demands of a reply; the agent itself sets none. A
// wire that cannot hold a model to one fails with [Invalid].
type Controls struct {
	// Sampling is only a wish, and is left out where the model has no such setting.
	Sampling Sampling
	// MaxOutput is the most tokens of the reply, or 0.
	MaxOutput int
	// Stop ends the reply before the first of these texts.
	Stop []string
	// MustCall demands a call: of Tool, if that is set.
	MustCall bool
	Tool     string
	// OneCall forbids more than one call in the reply.
	OneCall bool
	// Format, if set, demands a reply in JSON.
	Format *Format
}

// Sampling says how tokens are drawn, in the names of Chat Completions.
type Sampling struct {
	Temperature      *float64 `json:"temperature,omitempty"`
	TopP             *float64 `json:"top_p,omitempty"`
	PresencePenalty  *float64 `json:"presence_penalty,omitempty"`
	FrequencyPenalty *float64 `json:"frequency_penalty,omitempty"`
	Seed             *int64   `json:"seed,omitempty"`
}

// A Format describes a reply in JSON. Without a schema, any object fits.
type Format struct {
	Name        string          `json:"name,omitempty"`
	Description string          `json:"description,omitempty"`
	Schema      json.RawMessage `json:"schema,omitempty"`
	Strict      *bool           `json:"strict,omitempty"`
}
