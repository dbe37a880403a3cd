package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"

	"belay/internal/event"
)

// spending is what one attempt used.
type spending struct {
	requests, input, output int
	cost                    float64
}

func (s *spending) add(more spending) {
	s.requests, s.input, s.output, s.cost = s.requests+more.requests, s.input+more.input, s.output+more.output, s.cost+more.cost
}

// An agent says how to start one product, and what a line of its output spent.
type agent struct {
	command func(home, prompt string) ([]string, error)
	spent   func(line []byte) spending
}

func (a agent) total(output []byte) (total spending) {
	for line := range bytes.Lines(output) {
		total.add(a.spent(line))
	}
	return total
}

var agents = map[string]agent{
	"belay": {belayCommand, belaySpent},
	"pi":    {piCommand, piSpent},
}

func belayCommand(_, prompt string) ([]string, error) {
	return []string{cmp.Or(os.Getenv("BELAY"), "belay"), "run", prompt, "--allow-write", "--allow-shell", "--json"}, nil
}

func belaySpent(line []byte) spending {
	var entry struct {
		Type string
		Data struct{ Usage event.Usage }
	}
	if json.Unmarshal(line, &entry) != nil || entry.Type != "reply" && entry.Type != "spent" {
		return spending{}
	}
	usage := entry.Data.Usage
	return spending{1, usage.Input, usage.Output, usage.Cost}
}

// piCommand points Pi at the server that belay's variables name.
func piCommand(home, prompt string) ([]string, error) {
	model := os.Getenv("BELAY_MODEL")
	settings := fmt.Sprintf(`{"providers": {"bench": {"baseUrl": %q, "api": "openai-completions", "apiKey": %q, "models": [{"id": %q, "contextWindow": %s}]}}}`,
		os.Getenv("BELAY_BASE_URL"), cmp.Or(os.Getenv("BELAY_API_KEY"), "none"), model, cmp.Or(os.Getenv("BELAY_CONTEXT_TOKENS"), "128000"))
	dir := filepath.Join(home, ".pi", "agent")
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	argv := []string{cmp.Or(os.Getenv("PI"), "pi"), "--offline", "--provider", "bench", "--model", model, "--mode", "json", "-p", prompt}
	return argv, os.WriteFile(filepath.Join(dir, "models.json"), []byte(settings), 0o600)
}

func piSpent(line []byte) spending {
	var entry struct {
		Type    string
		Message struct {
			Role  string
			Usage struct {
				Input, Output, CacheRead, CacheWrite int
				Cost                                 struct{ Total float64 }
			}
		}
	}
	if json.Unmarshal(line, &entry) != nil || entry.Type != "message_end" || entry.Message.Role != "assistant" {
		return spending{}
	}
	usage := entry.Message.Usage
	return spending{1, usage.Input + usage.CacheRead + usage.CacheWrite, usage.Output, usage.Cost.Total}
}
