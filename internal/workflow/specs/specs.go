// Package specs keeps the folders in .belay/specs, where workflows leave a
// specification, its tasks, a walkthrough and a review for people to read and edit.
package specs

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"belay/internal/disk"
	"belay/internal/memory"
	"belay/internal/workspace"
)

// Dir holds the folders, relative to the workspace.
const Dir = ".belay/specs"

// The files that belay writes itself. Steps write the others.
const (
	MetaFile   = "meta.json"
	ReviewFile = "review.md"
)

// The statuses that belay acts on. Any other is a workflow's own word, or says how its run stopped.
const (
	Started  = "started"
	Awaiting = "awaiting-approval"
	Approved = "approved"
)

const format = 1

// Meta is a folder's meta.json.
type Meta struct {
	Format int    `json:"format"`
	Slug   string `json:"slug"`
	Title  string `json:"title"`
	// Kind is the workflow that made the folder, and Run its run.
	Kind       string    `json:"kind"`
	Run        string    `json:"run,omitempty"`
	Status     string    `json:"status"`
	CreatedAt  time.Time `json:"createdAt"`
	UpdatedAt  time.Time `json:"updatedAt"`
	ApprovedAt time.Time `json:"approvedAt,omitzero"`
}

// Path returns the place of one of the folder's files in the workspace.
func (m Meta) Path(file string) string { return path.Join(Dir, m.Slug, file) }

// With returns the meta.json that has a new status.
func (m Meta) With(status string, now time.Time) []byte {
	m.Format, m.Status, m.UpdatedAt = format, status, now.UTC().Truncate(time.Second)
	if m.CreatedAt.IsZero() {
		m.CreatedAt = m.UpdatedAt
	}
	if status == Approved {
		m.ApprovedAt = m.UpdatedAt
	}
	data, _ := json.MarshalIndent(m, "", "  ") // texts and the present time encode
	return append(data, '\n')
}

// A Folder is one piece of work as it stands.
type Folder struct {
	Meta
	// Files names those of the four documents that exist.
	Files   []string `json:"files"`
	Current bool     `json:"current"`
	// Problem says why meta.json cannot be read.
	Problem string `json:"problem,omitempty"`
}

// A Shelf is the folders of one workspace.
type Shelf struct {
	Workspace *workspace.Workspace
	// Bookmark is the private file that names the current folder.
	Bookmark string
}

type bookmark struct {
	Format int    `json:"format"`
	Slug   string `json:"slug"`
}

// SetCurrent makes a folder the one that commands mean when they name none.
func (s Shelf) SetCurrent(slug string) error {
	data, _ := json.Marshal(bookmark{format, slug})
	return disk.WriteFile(s.Bookmark, data)
}

func (s Shelf) current() string {
	var mark bookmark
	text, _ := disk.ReadText(s.Bookmark)
	_ = json.Unmarshal([]byte(text), &mark) // without a bookmark no folder is current
	return mark.Slug
}

// CheckSlug refuses a name that is not that of one plain folder.
func CheckSlug(slug string) error {
	if slug == "" || memory.Slug(slug) != slug {
		return fmt.Errorf("%.70q cannot name a folder in %s; use lower-case letters, digits and hyphens", slug, Dir)
	}
	return nil
}

// Read returns the folder of a slug, which need not exist.
func (s Shelf) Read(slug string) Folder {
	f := Folder{Meta: Meta{Slug: slug}, Files: []string{}, Current: slug == s.current()}
	data, err := s.Workspace.ReadFile(f.Path(MetaFile))
	if err == nil {
		err = json.Unmarshal([]byte(disk.Text(data)), &f.Meta)
	}
	f.Slug = slug
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		f.Problem = fmt.Sprintf("%s: %v; mend or delete it", f.Path(MetaFile), err)
	} else if f.Format > format {
		f.Problem = f.Path(MetaFile) + " was written by a later belay; update this one"
	}
	for _, name := range []string{"spec.md", "tasks.md", "walkthrough.md", ReviewFile} {
		if _, err := s.Workspace.Stat(f.Path(name)); err == nil {
			f.Files = append(f.Files, name)
		}
	}
	return f
}

func (s Shelf) has(slug string) bool {
	_, err := s.Workspace.Stat(path.Join(Dir, slug))
	return err == nil
}

// Get returns an existing folder, or for "" the current one.
func (s Shelf) Get(slug string) (Folder, error) {
	if slug = cmp.Or(strings.ToLower(slug), s.current()); slug == "" {
		return Folder{}, errors.New("no specification is current; name one (see /workflows), or start one with /spec or /feature-dev")
	}
	if err := CheckSlug(slug); err != nil {
		return Folder{}, err
	}
	if !s.has(slug) {
		return Folder{}, fmt.Errorf("there is no folder %s/%s (see /workflows)", Dir, slug)
	}
	f := s.Read(slug)
	if f.Problem != "" {
		return f, errors.New(f.Problem)
	}
	return f, nil
}

// Ready is [Shelf.Get] for work on a folder, which must not wait for its approval. It returns the slug.
func (s Shelf) Ready(slug string) (string, error) {
	f, err := s.Get(slug)
	if err == nil && f.Run != "" && f.ApprovedAt.IsZero() {
		err = fmt.Errorf("%s is not approved (its status is %s); read it, and give /approve or 'belay workflow approve %.40s'", f.Path(""), f.Status, f.Run)
	}
	return f.Slug, err
}

// OfRun returns the current folder, if that run made it.
func (s Shelf) OfRun(run string) Folder {
	if f, err := s.Get(""); err == nil && f.Run == run {
		return f
	}
	return Folder{}
}

// List returns the folders, the last changed first.
func (s Shelf) List() (folders []Folder) {
	entries, _ := os.ReadDir(s.Workspace.Abs(Dir)) // no folder, no specifications
	for _, entry := range entries {
		if entry.IsDir() && CheckSlug(entry.Name()) == nil {
			folders = append(folders, s.Read(entry.Name()))
		}
	}
	slices.SortStableFunc(folders, func(a, b Folder) int { return b.UpdatedAt.Compare(a.UpdatedAt) })
	return folders
}

// SlugFor names the folder for a title. That is a new one, unless the same
// workflow has begun the same title and nobody has approved it yet.
func (s Shelf) SlugFor(kind, title string) string {
	const mostWords = 6
	words := strings.Fields(title)
	stem := cmp.Or(memory.Slug(strings.Join(words[:min(len(words), mostWords)], " ")), kind)
	for n, slug := 2, stem; ; n++ {
		if f := s.Read(slug); !s.has(slug) || f.Kind == kind && f.Title == title && f.ApprovedAt.IsZero() {
			return slug
		}
		slug = memory.Slug(fmt.Sprintf("%.40s-%d", stem, n))
	}
}
