package chat

import (
	"strings"

	"belay/internal/model"
	"belay/internal/model/wire"
)

// A dialect is how a server departs from plain Chat Completions.
type dialect struct {
	ids wire.IDRule
	// usageUnasked servers report usage without stream_options, and may refuse it.
	usageUnasked bool
	// endless servers shift a full window and go on, unless they are given a cap.
	endless    bool
	cacheMarks bool
	// strictTurns refuses a user's message straight after a tool's.
	strictTurns bool
}

func dialectOf(info model.Info) dialect {
	d := dialect{
		ids:          wire.IDRule{Min: 1, Max: 64, Symbols: "_-.:"},
		usageUnasked: info.Provider == "mistral" || info.Provider == "openrouter",
		endless:      info.Provider == "ollama" || info.Provider == "lmstudio",
	}
	// A family's rules follow it to other hosts, in its chat template or upstream.
	switch name := strings.ToLower(info.Model); {
	case info.Provider == "mistral" || strings.Contains(name, "stral") || strings.Contains(name, "xtral"):
		d.ids, d.strictTurns = wire.IDRule{Min: 9, Max: 9}, true
	case strings.Contains(name, "claude"):
		d.ids, d.cacheMarks = wire.PlainIDs, info.Provider == "openrouter"
	case wire.IsOpenAI(info) || strings.HasPrefix(name, "openai/"):
		d.ids.Max = 40
	}
	return d
}

// effort holds each server's way of asking for more or less reasoning.
type effort struct {
	Level     string `json:"reasoning_effort,omitempty"`
	Reasoning struct {
		Effort string `json:"effort"`
	} `json:"reasoning,omitzero"`
	Thinking struct {
		Type string `json:"type"`
	} `json:"thinking,omitzero"`
	Template *templateArguments `json:"chat_template_kwargs,omitempty"`
}

type templateArguments struct {
	Thinking bool   `json:"enable_thinking"`
	Level    string `json:"reasoning_effort"`
}

func effortFor(info model.Info, req model.Request) (e effort) {
	off := req.Effort == "off"
	switch {
	case wire.IsOpenAI(info) && len(req.Tools) > 0 && wire.Generation(info.Model, "gpt") >= 504:
		e.Level = "none" // on this wire they refuse tools together with reasoning
	case req.Effort == "":
	case info.Provider == "llamacpp" || info.Provider == "vllm":
		e.Template = &templateArguments{!off, wire.ThreeLevels(req.Effort)}
	case info.Provider == "openrouter":
		e.Reasoning.Effort = strings.NewReplacer("off", "none", "max", "xhigh").Replace(req.Effort)
	case info.Provider == "deepseek" && off:
		e.Thinking.Type = "disabled"
	case info.Provider == "deepseek":
		e.Thinking.Type, e.Level = "enabled", strings.Replace(req.Effort, "medium", "high", 1)
	default:
		e.Level = level(info, req.Effort)
	}
	return e
}

// level returns the nearest reasoning_effort that a model accepts, if it accepts any.
func level(info model.Info, effort string) string {
	named := func(part string) bool { return strings.Contains(info.Model, part) }
	nearest := wire.ThreeLevels(effort)
	canStop := false
	switch info.Provider {
	case "openai", "azure":
		nearest = wire.OpenAIEffort(info.Model, effort)
	case "gemini":
		canStop = named("2.5-flash")
		if named("gemini-3-pro") && nearest == "medium" {
			nearest = "high"
		}
	case "ollama":
		canStop = true
	case "groq":
		if canStop = named("qwen"); canStop {
			nearest = "default"
		} else if !named("gpt-oss") {
			return ""
		}
	case "mistral":
		nearest, canStop = "high", true
		if named("magistral") {
			return ""
		}
	case "xai":
		generation := wire.Generation(info.Model, "grok")
		canStop = generation == 403
		if generation < 403 || generation == 420 {
			return "" // these choose for themselves, and refuse the field
		}
	default:
		return nearest // nothing is known of the model, so the user's wish stands
	}
	switch {
	case !info.Reasoning:
		return ""
	case effort == "off" && canStop:
		return "none"
	}
	return nearest
}
