package main

import (
	"encoding/json"
	"fmt"
	"os"

	"belay/internal/memory"
)

const locomoCredit = `LoCoMo is by Maharana, Lee, Tulyakov, Bansal, Barbieri and Fang (2024), licensed CC BY-NC 4.0: https://github.com/snap-research/LoCoMo`

// adversarial is the category of questions that the conversation does not answer.
const adversarial = 5

type sample struct {
	ID           string                     `json:"sample_id"`
	Conversation map[string]json.RawMessage `json:"conversation"`
	QA           []struct {
		Question string   `json:"question"`
		Evidence []string `json:"evidence"`
		Category int      `json:"category"`
	} `json:"qa"`
}

// readLoCoMo makes a set of each conversation.
func readLoCoMo(path string) (sets []set, err error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var samples []sample
	if err := json.Unmarshal(data, &samples); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	for _, each := range samples {
		s, err := each.set()
		if sets = append(sets, s); err != nil {
			return nil, fmt.Errorf("%s: %s: %w", path, each.ID, err)
		}
	}
	return sets, nil
}

// set has a memory for each session: its date, then a line for each turn.
func (c sample) set() (set, error) {
	s, sessionOf := set{Name: c.ID}, map[string]string{}
	for n := 1; c.Conversation[fmt.Sprint("session_", n)] != nil; n++ {
		m := memory.Memory{Name: fmt.Sprint("s", n)}
		var turns []struct {
			Speaker, Text string
			ID            string `json:"dia_id"`
		}
		if err := json.Unmarshal(c.Conversation[fmt.Sprint("session_", n)], &turns); err != nil {
			return s, err
		}
		if err := json.Unmarshal(c.Conversation[fmt.Sprint("session_", n, "_date_time")], &m.Body); err != nil {
			return s, err
		}
		for _, turn := range turns {
			m.Body += "\n" + turn.Speaker + ": " + turn.Text
			sessionOf[turn.ID] = m.Name
		}
		s.Memories = append(s.Memories, m)
	}
	for _, qa := range c.QA {
		q := question{Text: qa.Question}
		for _, id := range qa.Evidence {
			if name, valid := sessionOf[id]; valid {
				q.Answers = append(q.Answers, name)
			}
		}
		if qa.Category != adversarial && q.Answers != nil {
			s.Questions = append(s.Questions, q)
		}
	}
	return s, nil
}
