package chat

import (
	"cmp"

	"belay/internal/event"
)

const ticksPerDollar = 1e10

type usage struct {
	Prompt        int `json:"prompt_tokens"`
	Completion    int `json:"completion_tokens"`
	Total         int `json:"total_tokens"`
	CacheHits     int `json:"prompt_cache_hit_tokens"`
	PromptDetails struct {
		Cached  int `json:"cached_tokens"`
		Written int `json:"cache_write_tokens"`
	} `json:"prompt_tokens_details"`
	CompletionDetails struct {
		Reasoning int `json:"reasoning_tokens"`
	} `json:"completion_tokens_details"`
	Cost      float64 `json:"cost"`
	CostTicks float64 `json:"cost_in_usd_ticks"`
	// With OwnKey, OpenRouter's Cost is its fee alone.
	OwnKey      bool `json:"is_byok"`
	CostDetails struct {
		Upstream float64 `json:"upstream_inference_cost"`
	} `json:"cost_details"`
}

func (u *usage) total() event.Usage {
	total := event.Usage{
		Input:      u.Prompt,
		CacheRead:  cmp.Or(u.PromptDetails.Cached, u.CacheHits),
		CacheWrite: u.PromptDetails.Written,
		Output:     max(u.Completion, u.Total-u.Prompt), // xAI counts reasoning in the total alone
		Reasoning:  u.CompletionDetails.Reasoning,
		Cost:       cmp.Or(u.Cost, u.CostTicks/ticksPerDollar),
	}
	if u.OwnKey {
		total.Cost += u.CostDetails.Upstream
	}
	return total
}
