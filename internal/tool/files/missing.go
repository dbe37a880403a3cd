package files

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"belay/internal/workspace"
)

// explain words a failure to open a file. For a missing one it names the files
// that were likely meant.
func (t toolbox) explain(ctx context.Context, name string, err error) error {
	if errors.Is(err, workspace.ErrFolder) {
		const room = 300
		listing, _ := t.list(ctx, name, glob{}, room) // a courtesy too
		return fmt.Errorf("%w; call again with the path of a file:\n%s", err, listing.Text)
	}
	if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	const maxSuggestions = 3
	// Suggestions are a courtesy: if the walk fails there are none.
	near, _ := t.ws.List(ctx, ".", func(e workspace.Entry) bool { return resembles(e.Name(), path.Base(name)) })
	if len(near) == 0 {
		return fmt.Errorf("%s does not exist; list_files with no path shows what does", name)
	}
	slices.SortStableFunc(near, func(a, b workspace.Entry) int { return shared(b.Path, name) - shared(a.Path, name) })
	var names []string
	for _, e := range near[:min(len(near), maxSuggestions)] {
		names = append(names, e.Path)
	}
	return fmt.Errorf("%s does not exist; did you mean %s?", name, strings.Join(names, " or "))
}

// resembles reports whether two names differ only in case, in their extension,
// or by a slip of a letter or two.
func resembles(a, b string) bool {
	a, b = strings.ToLower(a), strings.ToLower(b)
	stemA, stemB := strings.TrimSuffix(a, path.Ext(a)), strings.TrimSuffix(b, path.Ext(b))
	slip := min(2, len(stemB)/2)
	return stemA == stemB && stemA != "" || shared(a, b) >= max(len(a), len(b))-slip
}

// shared counts the bytes that two names have in common at their two ends.
func shared(a, b string) int {
	n, most := 0, min(len(a), len(b))
	for n < most && a[n] == b[n] {
		n++
	}
	for i := 1; n < most && a[len(a)-i] == b[len(b)-i]; i++ {
		n++
	}
	return n
}
