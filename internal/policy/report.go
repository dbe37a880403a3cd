package policy

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"belay/internal/disk"
	"belay/internal/printable"
)

// selfProtection is the name under which an attempt on the policies themselves is blocked.
const selfProtection = "self_protection"

// An Objection is what one policy has against one operation.
type Objection struct {
	Policy string `json:"policy"`
	Level  Level  `json:"level"`
	Stage  Stage  `json:"stage"`
	Reason string `json:"reason"`
	// Failed is set when the check could not be made.
	Failed bool `json:"failed,omitempty"`
}

func (o Objection) String() string { return fmt.Sprintf("Policy %s: %s", o.Policy, o.Reason) }

// A Report is the outcome of the checks on one call.
type Report struct {
	// Checked has the slugs of the policies that were asked, and Stages when.
	Checked    []string    `json:"checked"`
	Stages     []Stage     `json:"stages"`
	Objections []Objection `json:"objections,omitempty"`
	// Refused has the changes of a command that must be taken back.
	Refused []Change `json:"-"`
}

// ask puts an operation to the policies of some stages. The first of them is the moment.
func (r *Report) ask(o *operation, policies []*Policy, stages ...Stage) {
	const longestReason = 2000
	note := func(slug string, objection Objection) {
		if !slices.Contains(r.Checked, slug) {
			r.Checked = append(r.Checked, slug)
		}
		if !slices.Contains(r.Stages, stages[0]) {
			r.Stages = append(r.Stages, stages[0])
		}
		if objection.Reason != "" {
			objection.Policy, objection.Stage = slug, stages[0]
			objection.Reason = printable.Excerpt(objection.Reason, longestReason)
			r.Objections = append(r.Objections, objection)
		}
	}
	if stages[0] == PreExec && len(policies) > 0 {
		if reason := o.tampering(); reason != "" {
			note(selfProtection, Objection{Level: Required, Reason: reason})
		}
	}
	for _, p := range policies {
		// Paths are protected before they change, whenever the policy's other checks are due.
		if reason := o.trespass(p); reason != "" && stages[0] == PreExec {
			note(p.Slug, Objection{Level: p.Level, Reason: reason})
		} else if slices.Contains(stages, p.Stage) && p.Means() != nil {
			reason, err := o.objection(p)
			if err != nil {
				reason = fmt.Sprintf("It cannot be checked, since %v. Tell the user if you cannot put that right.", err)
			}
			level := p.Level
			if o.warning != "" && level == Required {
				level = Recommended
			}
			note(p.Slug, Objection{Level: level, Reason: cmp.Or(reason, o.warning), Failed: err != nil})
		}
	}
}

// Said returns the objections of these levels, a few for each policy, or "".
func (r Report) Said(levels ...Level) string {
	const mostEach = 3
	var lines []string
	said := map[string]int{}
	for _, o := range r.Objections {
		if slices.Contains(levels, o.Level) && said[o.Policy] < mostEach && !slices.Contains(lines, o.String()) {
			said[o.Policy]++
			lines = append(lines, o.String())
		}
	}
	return strings.Join(lines, "\n")
}

// Verdict says in a word how the call fared.
func (r Report) Verdict() string {
	switch {
	case r.Said(Required) != "":
		return "blocked"
	case r.Objections != nil:
		return "warned"
	}
	return "allowed"
}

// Locked returns what exists below root of the paths that required policies
// protect, for a sandbox to hold read-only. Links are left to [Guard.Changed].
func Locked(policies []*Policy, root string) (paths []string) {
	for _, p := range policies {
		for _, pattern := range p.Protects {
			if p.Level != Required || strings.Contains(pattern, "**") { // which would search the whole tree for each command
				continue
			}
			matches, _ := doublestar.Glob(os.DirFS(root), pattern, doublestar.WithNoFollow()) // it was vetted
			for _, match := range matches {
				if path := filepath.Join(root, match); disk.Canonical(path) == path {
					paths = append(paths, path)
				}
			}
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}
