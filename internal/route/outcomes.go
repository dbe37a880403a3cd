package route

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"time"

	"belay/internal/disk"
)

const (
	outcomesVersion = 1
	// Only a model's latest outcomes count, and none for ever: a model that was passed over gets another chance.
	outcomesKept = 20
	outcomeLife  = 30 * 24 * time.Hour
)

// An Outcome says whether a model's work passed a check that no model judged.
type Outcome struct {
	// Model has the form provider/model.
	Model      string     `json:"model"`
	Complexity Complexity `json:"complexity"`
	Passed     bool       `json:"passed"`
	Time       time.Time  `json:"time"`
}

type outcomesFile struct {
	Version  int       `json:"version"`
	Outcomes []Outcome `json:"outcomes"`
}

// A Tally counts outcomes.
type Tally struct {
	Passed int `json:"passed"`
	Tried  int `json:"tried"`
}

func (t Tally) String() string { return fmt.Sprintf("%d of %d passed", t.Passed, t.Tried) }

// A Record is one model's tally at one complexity.
type Record struct {
	Model      string     `json:"model"`
	Complexity Complexity `json:"complexity"`
	Tally
}

// Records are what the adaptive strategy has learned.
type Records []Record

func (all Records) index(model string, c Complexity) int {
	return slices.IndexFunc(all, func(r Record) bool { return r.Model == model && r.Complexity == c })
}

func (all Records) of(model string, c Complexity) Tally {
	if i := all.index(model, c); i >= 0 {
		return all[i].Tally
	}
	return Tally{}
}

// tally returns the outcomes that still count, and their records.
func tally(outcomes []Outcome) (kept []Outcome, records Records) {
	for _, o := range slices.Backward(outcomes) {
		if time.Since(o.Time) > outcomeLife || records.of(o.Model, o.Complexity).Tried == outcomesKept {
			continue
		}
		i := records.index(o.Model, o.Complexity)
		if i < 0 {
			i, records = len(records), append(records, Record{Model: o.Model, Complexity: o.Complexity})
		}
		records[i].Tried++
		if o.Passed {
			records[i].Passed++
		}
		kept = append(kept, o)
	}
	slices.Reverse(kept)
	slices.SortFunc(records, func(a, b Record) int {
		return cmp.Or(cmp.Compare(a.Model, b.Model), a.Complexity.rank()-b.Complexity.rank())
	})
	return kept, records
}

// decodeOutcomes takes a damaged file for an empty one: it costs only what was learned.
func (r *Router) decodeOutcomes(data []byte) ([]Outcome, error) {
	var file outcomesFile
	if json.Unmarshal(data, &file) == nil && file.Version > outcomesVersion {
		return nil, fmt.Errorf("%s was written by a later release of belay; update, or delete it", r.opts.Outcomes)
	}
	return file.Outcomes, nil
}

// Records reads the tallies of the verified outcomes.
func (r *Router) Records() (Records, error) {
	data, err := os.ReadFile(r.opts.Outcomes)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	outcomes, err := r.decodeOutcomes(data)
	_, records := tally(outcomes)
	return records, err
}

// Learn stores verified outcomes. Processes that do so at once all keep theirs.
func (r *Router) Learn(outcomes ...Outcome) error {
	return disk.Update(r.opts.Outcomes, func(old []byte) ([]byte, error) {
		earlier, err := r.decodeOutcomes(old)
		if err != nil {
			return nil, err
		}
		kept, _ := tally(append(earlier, outcomes...))
		return json.Marshal(outcomesFile{outcomesVersion, kept})
	})
}
