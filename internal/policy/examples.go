package policy

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"belay/internal/hook"
	"belay/internal/policy/expr"
)

// An example is an operation that a policy must block, or allow.
type example struct {
	pair
	use     hook.Use
	given   map[string]expr.Value
	history []string
}

func (p *Policy) readExamples(d *document) error {
	lines, err := d.pairs("examples")
	for _, line := range lines {
		e := example{pair: line, given: map[string]expr.Value{}}
		if err := e.read(); err != nil {
			return lineError{line.line, err}
		}
		p.examples = append(p.examples, e)
	}
	return err
}

// read takes "OPERATION ARGUMENTS given FACTS", where the last two are JSON objects and optional.
func (e *example) read() error {
	call, given, _ := strings.Cut(e.value, " given {")
	name, arguments, _ := strings.Cut(call, " ")
	if arguments = strings.TrimSpace(arguments); arguments == "" {
		arguments = "{}"
	}
	if e.key != "block" && e.key != "allow" || name == "" || !gjson.Valid(arguments) || given != "" && !gjson.Valid("{"+given) {
		return errors.New(`an example is "block:" or "allow:", an operation, its arguments in JSON, and perhaps: given {"FACT": VALUE}`)
	}
	e.use = hook.Use{Name: name, Input: json.RawMessage(arguments)}
	for key, value := range gjson.Parse("{" + given).ForEach {
		switch f, known := facts()[key.Str]; {
		case key.Str == "history":
			e.history = leaves(value)
		case !known:
			return fmt.Errorf("%.40q is no fact (see 'belay policy facts')", key.Str)
		case f.kind == expr.List:
			e.given[key.Str] = expr.Texts(leaves(value)...)
		default:
			e.given[key.Str] = expr.Bool(value.Bool())
		}
	}
	return nil
}

// A Trial is how one example came out.
type Trial struct {
	Policy  string `json:"policy"`
	Line    int    `json:"line"`
	Example string `json:"example"`
	Passed  bool   `json:"passed"`
	// Said is the objection, or why there was no verdict.
	Said string `json:"said,omitempty"`
}

// Try runs a policy's examples, whatever its level and stage. Facts are as each
// example gives them and otherwise empty. A program runs as it always does.
func (g *Guard) Try(ctx context.Context, p *Policy, root string) (trials []Trial) {
	for _, e := range p.examples {
		apart := *g
		apart.History = &History{}
		q := apart.inquire(ctx, Call{Tool: e.use.Name, Uses: []hook.Use{e.use}, Root: root, Dir: root})
		for i, did := range e.history {
			label, path, _ := strings.Cut(did, " ")
			_ = apart.History.add(deed{q.now.Add(time.Duration(i-len(e.history)) * time.Second), []string{label}, path}) // it is in memory
		}
		var said string
		var err error
		for _, o := range q.operations() {
			o.given, o.created = e.given, o.Name == "Write" || o.derived && o.created
			if said = o.trespass(p); said == "" {
				said, err = o.objection(p)
			}
			if said != "" || err != nil {
				break
			}
		}
		trial := Trial{p.Slug, e.line, e.key + ": " + e.value, err == nil && (said != "") == (e.key == "block"), said}
		if err != nil {
			trial.Said = err.Error()
		}
		trials = append(trials, trial)
	}
	return trials
}
