// Package trust remembers what the user has approved in each repository. A
// repository is untrusted input: whatever in it can grant a permission, start
// a program or instruct the model is an [Item], and counts only while it is
// exactly what the user approved.
package trust

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strings"
)

// An Item is one thing in a repository that needs the user's approval.
type Item struct {
	// Name is unique in the repository and says where the item is.
	Name string
	// Content is what the approval is bound to.
	Content string
	// Shown, if set, stands in for Content on the screen and in the store.
	Shown string
	// Commands are the command lines that the item would run. The approval is
	// also bound to the repository's scripts behind them.
	Commands []string
	// Files, if set, lists more of the repository's files that the approval is
	// bound to. It is called only for an item that could be approved.
	Files func() []string
}

// A Source finds the items of one kind in the workspace. It may return some
// beside an error.
type Source func() ([]Item, error)

// An approval is an item as the store keeps it.
type approval struct {
	Fingerprint string `json:"fingerprint"`
	// Text is kept for the diff of a later change. It holds no credential.
	Text string `json:"text"`
}

// snapshot reads an item's scripts as they are now. Its Text is not yet masked.
func snapshot(root string, item Item) approval {
	sum := sha256.New()
	var text strings.Builder
	fmt.Fprintf(sum, "%d:%s", len(item.Content), item.Content)
	fmt.Fprintln(&text, strings.TrimSuffix(cmp.Or(item.Shown, item.Content), "\n"))
	for _, s := range filesBehind(root, item) {
		fmt.Fprintf(sum, "%q%x", s.path, s.sum)
		fmt.Fprintf(&text, "==> %s\n%s\n", s.path, strings.TrimSuffix(s.text, "\n"))
	}
	return approval{Fingerprint: hex.EncodeToString(sum.Sum(nil)), Text: text.String()}
}
