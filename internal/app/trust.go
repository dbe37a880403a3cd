package app

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"strings"

	"belay/internal/agent"
	"belay/internal/config"
	"belay/internal/disk"
	"belay/internal/event"
	"belay/internal/route"
	"belay/internal/trust"
)

// trustSources lists all that a repository can ask the user to trust. A feature
// that reads such a thing adds its source here, and uses an item only if
// p.Trust.Admit accepts it. Settings, with their maps, are covered already.
func (p *Project) trustSources() []trust.Source {
	return []trust.Source{
		p.settingItems,
		p.skillItems,
		p.roleItems,
		p.workflowItems,
		p.serverItems,
		p.hookItems,
		p.policyItems,
	}
}

func (p *Project) openTrust() {
	if p.Options.CopyOf != "" {
		p.Trust = trust.OpenCopy(p.Home, p.Root(), p.Options.CopyOf)
	} else if p.Trust = trust.Open(p.Home, p.Root()); p.Options.Trust {
		p.Trust.TrustForRun()
	}
}

// Trusted reports whether the user trusts the repository. It says nothing of
// any one item in it, which may have changed since: ask p.Trust.Admit.
func (p *Project) Trusted() bool { return p.Trust.Trusted() }

// ReviewTrust returns what the repository asks for. Unless that is Settled, a
// client shows it and, on a yes, calls p.Trust.Approve and opens the project again.
func (p *Project) ReviewTrust() (trust.Review, error) {
	return p.Trust.Review(p.credentialMask(), p.trustSources()...)
}

func (p *Project) settingItems() ([]trust.Item, error) {
	claims, err := config.Claims(p.Home, p.Root())
	items := make([]trust.Item, len(claims))
	for i, claim := range claims {
		items[i] = p.claimItem(claim)
	}
	return items, err
}

func fileItems(files []disk.File) (items []trust.Item) {
	for _, file := range files {
		if file.Err == nil {
			items = append(items, fileItem(file))
		}
	}
	return items
}

func fileItem(file disk.File) trust.Item { return trust.Item{Name: file.Path, Content: file.Text} }

func (p *Project) admitFile(file disk.File) bool { return p.Trust.Admit(fileItem(file)) }

func (p *Project) claimItem(claim config.Claim) trust.Item {
	item := trust.JSONItem("setting "+claim.Key, claim.Value, claim.Shown)
	// Trust in a command covers the scripts that it runs.
	if command := ""; claim.Key == "worktree.setup" && json.Unmarshal(claim.Value, &command) == nil {
		item.Commands = []string{command}
	}
	if profile := (config.ModelSettings{}); strings.HasPrefix(claim.Key, "models.") && json.Unmarshal(claim.Value, &profile) == nil && profile.Launch != nil {
		item.Commands = []string{strings.ReplaceAll(strings.Join(profile.Launch, " "), "~/", p.Host.UserHome()+"/")}
	}
	// Trust in a file of certificates covers those that it holds now.
	if files := []string(nil); claim.Key == "caFiles" && json.Unmarshal(claim.Value, &files) == nil {
		for _, file := range files {
			text, _ := route.ReadCAFile(p.Home, file) // One that cannot be read is not used either.
			sum := fmt.Sprintf("%s: SHA-256 %x\n", file, sha256.Sum256([]byte(text)))
			item.Content, item.Shown = item.Content+sum, item.Shown+sum
		}
	}
	return item
}

// wireTrust has each turn say what has been withheld since the last one.
func (a *Agent) wireTrust() error {
	a.on(agent.Hooks{Before: func(context.Context, event.UserMessage) error {
		if text := a.Trust.Notice(); text != "" {
			a.Session.Emit(event.Notice{Text: text, Warning: true})
		}
		return nil
	}})
	return nil
}

func (a *Agent) checkTrust(context.Context) []Finding {
	review, err := a.ReviewTrust()
	switch pending := len(review.Pending()); {
	case err != nil:
		return []Finding{{"trust", Broken, err.Error()}}
	case pending > 0:
		return []Finding{{"trust", Weak, fmt.Sprintf("items to review: %d; see 'belay trust --show'", pending)}}
	case review.Trusted:
		return []Finding{{"trust", Fine, "trusted, and nothing has changed since"}}
	}
	return []Finding{{"trust", Fine, "not trusted, and the workspace asks for nothing"}}
}
