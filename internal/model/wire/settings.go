package wire

import (
	"cmp"
	"strconv"
	"strings"

	"belay/internal/model"
)

// OutputCap returns the most tokens to ask for: the model's limit, or assumed
// when that is unknown, and no more than fit or are wanted. Zero leaves it to the server.
func OutputCap(info model.Info, req model.Request, assumed int) int {
	limit := cmp.Or(info.MaxOutput, req.Controls.MaxOutput, assumed)
	if req.Controls.MaxOutput > 0 {
		limit = min(limit, req.Controls.MaxOutput)
	}
	if req.Room > 0 {
		return min(limit, req.Room)
	}
	return limit
}

// Generation returns the version that follows a family's name in a model's, as
// 100*major + minor: 405 for "claude" in claude-opus-4-5-20251101. It is 0 when
// the name has no such version.
func Generation(name, family string) int {
	_, rest, _ := strings.Cut(strings.ToLower(name), family)
	generation := 0
	for word := range strings.FieldsFuncSeq(rest, func(c rune) bool { return strings.ContainsRune("-.@:", c) }) {
		number, err := strconv.Atoi(word)
		isVersion := err == nil && len(word) <= 2
		switch {
		case isVersion && generation > 0:
			return generation + number
		case isVersion:
			generation = 100 * number
		case generation > 0:
			return generation
		}
	}
	return generation
}

// ThreeLevels returns the nearest to effort of low, medium and high.
func ThreeLevels(effort string) string {
	switch effort {
	case "off":
		return "low"
	case "max":
		return "high"
	}
	return effort
}

// OpenAIEffort returns the nearest level that one of OpenAI's models accepts.
func OpenAIEffort(name, effort string) string {
	switch generation := Generation(name, "gpt"); {
	case generation == 500 && strings.Contains(name, "-pro"):
		return "high" // its only level
	case effort == "off" && strings.Contains(name, "codex"):
		return "low"
	case effort == "off" && generation > 500:
		return "none"
	case effort == "off" && generation == 500:
		return "minimal"
	case effort == "max" && generation >= 502:
		return "xhigh"
	}
	return ThreeLevels(effort)
}

// IsOpenAI reports whether a provider serves OpenAI's own API.
func IsOpenAI(info model.Info) bool { return info.Provider == "openai" || info.Provider == "azure" }

// CacheKey returns the request's key in a form that OpenAI accepts.
func CacheKey(req model.Request) string {
	if req.CacheKey == "" {
		return ""
	}
	return PlainIDs.Fit(req.CacheKey)
}
