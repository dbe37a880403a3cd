package trail

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
)

//go:embed text
var texts embed.FS

// A Reader is whom a briefing is for.
type Reader struct {
	// Program is how the reader's shell runs belay. It is "" for one that has belay's tools instead.
	Program string
	// Budget is the most bytes that it takes.
	Budget int
}

// advice returns the reader's form of a standing instruction.
func (r Reader) advice(name string) string {
	means := "tools"
	if r.Program != "" {
		means = "shell"
	}
	text, _ := texts.ReadFile("text/" + name + "-" + means + ".txt") // embedded files cannot fail to read
	return strings.ReplaceAll(strings.TrimSpace(string(text)), "PROGRAM", r.Program)
}

// A Briefing is what a session is told at its start, and again after compaction.
type Briefing struct {
	Text string `json:"text"`
	// Omitted lists the files that did not fit, and that Text names instead.
	Omitted []string `json:"omitted,omitempty"`
}

// A part is a file that a briefing holds whole or only names.
type part struct {
	label, path, text string
	// share is the most of the budget that it may take from the parts before it.
	share int
}

func (p part) whole() string { return fmt.Sprintf("%s (%s):\n%s", p.label, p.path, p.text) }

func (p part) pointer(r Reader) string {
	return fmt.Sprintf("%s (%s): left out, for its %d bytes do not fit. %s", p.label, p.path, len(p.text), r.advice("omitted"))
}

// Brief returns nothing where no trail is kept. A file is never cut: one that
// does not fit is named. The error says what could not be read, and the
// briefing has the rest.
func (t *Trail) Brief(ctx context.Context, r Reader) (b Briefing, err error) {
	if !t.InUse() {
		return b, nil
	}
	notesPath := t.repoPath(ctx, "NOTES.md")
	common, commonErr := readOwn(t.commonNotesPath(), "")
	notes, notesErr := readOwn(notesPath, t.notesHeading(ctx))
	current, advice, effortErr := t.briefEffort(ctx, r)
	err = errors.Join(commonErr, notesErr, effortErr)
	if len(t.months(ctx)) > 0 {
		advice = append(advice, r.advice("log"))
	}
	if err != nil {
		advice = append(advice, fmt.Sprintf("Part of the trail cannot be read: %.500s", err))
	}
	parts := slices.DeleteFunc([]part{
		current,
		{"The user's private notes on this repository", notesPath, notes, r.Budget / 3},
		{"The user's notes on every repository", t.commonNotesPath(), common, r.Budget / 4},
	}, func(p part) bool { return p.text == "" })

	blocks := make([]string, len(parts))
	for i, p := range parts {
		blocks[i] = p.pointer(r)
	}
	join := func() string { return strings.Join(slices.Concat(blocks, advice), "\n\n") }
	admit := func(i int) {
		if whole := t.options.Mask(parts[i].whole()); len(join())-len(blocks[i])+len(whole) <= r.Budget || len(whole) <= len(blocks[i]) {
			blocks[i], parts[i].text = whole, ""
		}
	}
	// Notes within their share come first, then the effort, then longer notes if there is still room.
	for _, first := range []bool{true, false} {
		for i, p := range parts {
			if p.text != "" && (len(p.text) <= p.share) == first {
				admit(i)
			}
		}
	}
	for _, p := range parts {
		if p.text != "" {
			b.Omitted = append(b.Omitted, p.path)
		}
	}
	b.Text = join()
	return b, err
}

// briefEffort returns the current effort, if there is one, and what to do about it.
func (t *Trail) briefEffort(ctx context.Context, r Reader) (p part, advice []string, err error) {
	name, err := t.Current(ctx)
	if errors.Is(err, errDetached) {
		return p, nil, nil
	} else if err != nil {
		return p, nil, err
	}
	e, err := t.readEffort(name)
	switch {
	case err == nil:
		p = part{label: "The effort file of " + name, path: filepath.Join(t.effortDir(), e.file), text: strings.TrimSpace(e.text())}
		return p, []string{r.advice("effort")}, nil
	case !errors.Is(err, fs.ErrNotExist):
		return p, nil, err
	case t.options.Env.Get("TRAILKEEP_HINT") == "0" || slices.Contains(t.mainNames(), name):
		return p, nil, nil
	}
	return p, []string{r.advice("hint")}, nil
}

func (t *Trail) readEffort(name string) (*effort, error) {
	f, err := openFolder(t.effortDir())
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return f.read(fileOf(name))
}
