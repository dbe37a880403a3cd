package trust

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"belay/internal/secret"
	"belay/internal/workspace"
)

// A State says how an item stands against what the user approved.
type State string

// The states of an item. Only an approved one counts.
const (
	Approved State = "approved"
	New      State = "new"
	Changed  State = "changed"
)

func (a approval) compare(now approval) State {
	if a.Fingerprint == now.Fingerprint {
		return Approved
	}
	return Changed
}

// A Review is all that a workspace asks for, as it was at one moment.
type Review struct {
	Workspace string `json:"workspace"`
	Trusted   bool   `json:"trusted"`
	// InheritedFrom is the main work tree whose trust a linked one shares.
	InheritedFrom string    `json:"inheritedFrom,omitempty"`
	Items         []Finding `json:"items"`
}

// A Finding is the state of one item.
type Finding struct {
	Name  string `json:"name"`
	State State  `json:"state"`
	// Detail is the text of a new item and the diff of a changed one. It is the
	// repository's text: make it safe before it reaches a terminal.
	Detail string `json:"detail,omitempty"`

	now approval
}

// Pending lists the items that are withheld.
func (r Review) Pending() []Finding {
	return slices.DeleteFunc(slices.Clone(r.Items), func(f Finding) bool { return f.State == Approved })
}

// Settled reports whether there is nothing to ask the user.
func (r Review) Settled() bool { return r.Trusted && len(r.Pending()) == 0 }

// String shows each pending item in full, then how the workspace stands. The
// repository's text is indented, so it cannot pass for belay's.
func (r Review) String() string {
	var text strings.Builder
	pending := r.Pending()
	for _, f := range pending {
		fmt.Fprintf(&text, "%s: %s\n", f.State, strings.ReplaceAll(f.Name, "\n", " "))
		for line := range strings.Lines(f.Detail) {
			text.WriteString("    " + line)
		}
	}
	standing := "is not trusted"
	if r.InheritedFrom != "" {
		standing = "inherits its trust from " + r.InheritedFrom
	} else if r.Trusted {
		standing = "is trusted"
	}
	fmt.Fprintf(&text, "%s %s. Items approved: %d; to review: %d.\n", r.Workspace, standing, len(r.Items)-len(pending), len(pending))
	return text.String()
}

// Review compares the items of every source with what the user approved. mask
// hides credentials in what is shown, and in what Approve then stores.
func (l *Ledger) Review(mask func(string) string, sources ...Source) (Review, error) {
	var items []Item
	var failure error
	for _, source := range sources {
		found, err := source()
		items, failure = append(items, found...), errors.Join(failure, err)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	review := Review{Workspace: l.root, Trusted: l.record() != nil, Items: []Finding{}}
	if review.Trusted && l.held.Workspace != l.root {
		review.InheritedFrom = l.held.Workspace
	}
	for _, item := range items {
		now := snapshot(l.root, item)
		now.Text = mask(maskAssigned(now.Text))
		finding := Finding{Name: item.Name, State: New, Detail: now.Text, now: now}
		if before, ok := l.approval(item.Name); ok {
			finding.State, finding.Detail = before.compare(now), workspace.Diff(item.Name, []byte(before.Text), []byte(now.Text))
		}
		if finding.State == Approved {
			finding.Detail = ""
		} else if finding.Detail == "" {
			finding.Detail = "Only a hidden value or the line endings changed.\n"
		}
		review.Items = append(review.Items, finding)
	}
	return review, failure
}

// maskAssigned hides the credential in words such as API_TOKEN="k3y". A value
// ends at the first character that could be code, so none is hidden from review.
func maskAssigned(text string) string {
	masker := secret.NewMasker()
	unquoted := strings.NewReplacer(`="`, "=", `='`, "=", ` = "`, "=", ` = '`, "=").Replace(text)
	masker.AddEnv(strings.FieldsFunc(unquoted, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("=_-+/", r)
	}))
	return masker.Mask(text)
}

// Approve trusts the workspace with exactly what was reviewed: an item that
// changed while the user was reading stays withheld.
func (l *Ledger) Approve(review Review) error {
	r := record{Workspace: l.root, Items: map[string]approval{}}
	for _, finding := range review.Items {
		r.Items[finding.Name] = finding.now
	}
	if err := l.store.write(r); err != nil {
		return err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.loaded, l.held, l.failure = true, &r, nil
	clear(l.withheld)
	clear(l.told)
	return nil
}
