package anthropic

import (
	"slices"
	"strings"

	"belay/internal/model"
	"belay/internal/model/wire"
)

// minBudget is the least thinking that can be asked for, in tokens.
const minBudget = 1024

// A family is what a model's name says of its rules.
type family struct {
	claude bool
	// adaptive models take an effort, the others a budget of tokens.
	adaptive bool
	// terse models send empty thinking unless they are asked for a summary.
	terse           bool
	thinksByDefault bool
	alwaysThinks    bool
	bindsPrefix     bool
	// fixedSampling models refuse a temperature.
	fixedSampling bool
}

func familyOf(name string) family {
	generation := wire.Generation(name, "claude")
	fable := strings.Contains(name, "fable") || strings.Contains(name, "mythos")
	return family{
		claude:          strings.Contains(name, "claude"),
		adaptive:        generation >= 406,
		terse:           generation >= 407,
		fixedSampling:   generation >= 407 || fable,
		thinksByDefault: generation >= 500,
		alwaysThinks:    generation >= 505 || fable,
		bindsPrefix:     generation >= 505 || fable && generation >= 501,
	}
}

type effort struct {
	Thinking thinking `json:"thinking,omitzero"`
	Output   struct {
		Effort string       `json:"effort,omitempty"`
		Format outputFormat `json:"format,omitzero"`
	} `json:"output_config,omitzero"`
}

type thinking struct {
	Type    string `json:"type"`
	Budget  int    `json:"budget_tokens,omitempty"`
	Display string `json:"display,omitempty"`
	Binding struct {
		OnMismatch string `json:"prefix_mismatch_behavior"`
	} `json:"block_binding,omitzero"`
}

func (p *protocol) effortFor(req model.Request, maxTokens int) (e effort) {
	f, level := p.family, req.Effort
	if level == "off" && (f.alwaysThinks || p.info.BindsPrefix) {
		level = "low"
	}
	switch {
	case !f.adaptive && !p.info.BindsPrefix:
		e.Thinking = p.budgeted(req, maxTokens)
	case level == "off":
		e.Thinking.Type = "disabled"
	case level != "" || f.thinksByDefault || p.info.BindsPrefix:
		e.Thinking.Type, e.Output.Effort = "adaptive", level
		if f.terse {
			e.Thinking.Display = "summarized"
		}
		if p.info.BindsPrefix { // or pruning and compaction would make every later request fail
			e.Thinking.Binding.OnMismatch = "drop_block"
		}
	}
	return e
}

func (p *protocol) budgeted(req model.Request, maxTokens int) thinking {
	budgets := map[string]int{"low": 2048, "medium": 8192, "high": 16384, "max": 32768}
	budget := min(budgets[req.Effort], maxTokens*3/4)
	if !p.info.Reasoning || budget < minBudget || !p.mayThink(req.Messages) {
		return thinking{}
	}
	return thinking{Type: "enabled", Budget: budget}
}

// mayThink is false within a run of calls that did not open with this model's
// thinking. A budget is refused there, until the next turn.
func (p *protocol) mayThink(messages []*model.Message) bool {
	var opening *model.Message
	for _, m := range slices.Backward(messages) {
		if m.Role != model.Assistant {
			continue
		}
		if len(wire.ReplyOf(m).Calls) == 0 {
			break
		}
		opening = m
	}
	return opening == nil || wire.Blocks(format, opening, p.info)[0].Reasoning != nil
}
