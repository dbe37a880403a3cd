package main

import (
	"encoding/json"
	"regexp"
	"slices"
	"time"
)

// Figures are one run's results, or the medians of several, by name.
type Figures map[string]float64

// columns lists the figures in the order of the table; docs/performance.md defines them.
var columns = []string{"start_ms", "read_ms", "edit_ms", "shell_ms", "wall_ms", "cpu_ms", "rss_mb", "first_kb", "sent_kb", "billed_kb", "requests", "exit"}

// Cache markers move to the newest message at every request without
// changing what a provider caches.
var cacheMarker = regexp.MustCompile(`"cache_control":\{[^}]*\},|,"cache_control":\{[^}]*\}`)

// prompt lays a request out as a provider caches it: tools, system, messages.
func prompt(body []byte) []byte {
	var req struct {
		Tools, System, Instructions json.RawMessage
		Messages, Input             []json.RawMessage
	}
	_ = json.Unmarshal(body, &req)
	out := slices.Concat(req.Tools, req.System, req.Instructions)
	for _, m := range slices.Concat(req.Messages, req.Input) {
		out = append(out, plainText(m)...)
	}
	return cacheMarker.ReplaceAll(out, nil)
}

// plainText gives a message of one text block the form of a plain string,
// which a provider treats alike.
func plainText(message json.RawMessage) string {
	var m object
	_ = json.Unmarshal(message, &m)
	if blocks, _ := m["content"].([]any); len(blocks) == 1 {
		if block, _ := blocks[0].(object); block["type"] == "text" {
			m["content"] = block["text"]
		}
	}
	return encode(m)
}

func (m *model) figures(started time.Time) Figures {
	f := Figures{"requests": float64(len(m.exchanges)), "sent_kb": kb(m.sideBytes), "billed_kb": kb(m.sideBytes)}
	gaps := map[string][]float64{}
	var previous []byte
	for i, e := range m.exchanges {
		p := prompt(e.body)
		if i == 0 {
			f["start_ms"], f["first_kb"] = ms(e.arrived.Sub(started)), kb(len(p))
		} else {
			before := m.exchanges[i-1]
			gaps[before.step.Do] = append(gaps[before.step.Do], ms(e.arrived.Sub(before.answered)))
		}
		cached := 0
		for cached < min(len(p), len(previous)) && p[cached] == previous[cached] {
			cached++
		}
		f["sent_kb"] += kb(len(p))
		f["billed_kb"] += kb(len(p)-cached) + kb(cached)/10
		previous = p
	}
	for _, kind := range []string{"read", "edit", "shell"} {
		if len(gaps[kind]) > 0 {
			f[kind+"_ms"] = median(gaps[kind])
		}
	}
	return f
}

func medians(runs []Figures) Figures {
	values := map[string][]float64{}
	for _, f := range runs {
		for name, v := range f {
			values[name] = append(values[name], v)
		}
	}
	out := Figures{}
	for name, vs := range values {
		out[name] = median(vs)
	}
	return out
}

func median(vs []float64) float64 { return slices.Sorted(slices.Values(vs))[len(vs)/2] }
func ms(d time.Duration) float64  { return float64(d.Microseconds()) / 1000 }
func kb(n int) float64            { return float64(n) / 1000 }
