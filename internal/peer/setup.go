package peer

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"belay/internal/disk"
)

// A Status grades one [Step].
type Status string

// The statuses.
const (
	// Fine needed no change.
	Fine Status = "ok"
	// Changed was done, or in a dry run would be.
	Changed Status = "change"
	// Manual is left for the user to do.
	Manual Status = "warn"
	Failed Status = "fail"
)

// A Step is one line of an installer's report.
type Step struct {
	Status  Status `json:"status"`
	Subject string `json:"subject"`
	Detail  string `json:"detail"`
}

// A Setup changes other agents' files. It saves what it replaces, does nothing
// twice, and goes on past a step that fails.
type Setup struct {
	// Program is where hooks find belay: a copy, which stays when the original moves.
	Program string
	// Backups is the folder for this run's backups. It is made when first needed.
	Backups string
	DryRun  bool
	Steps   []Step
}

// Note adds a step to the report.
func (s *Setup) Note(status Status, subject, format string, args ...any) {
	step := Step{status, subject, fmt.Sprintf(format, args...)}
	if !slices.Contains(s.Steps, step) {
		s.Steps = append(s.Steps, step)
	}
}

// Failed reports whether any step has.
func (s *Setup) Failed() bool {
	return slices.ContainsFunc(s.Steps, func(step Step) bool { return step.Status == Failed })
}

// Write makes path a file that holds text, in place of any link. what names the text.
func (s *Setup) Write(path, text, what string) {
	_, notLink := os.Readlink(path)
	if old, err := os.ReadFile(path); err == nil && string(old) == text && notLink != nil {
		s.Note(Fine, path, "%s", what)
		return
	}
	s.change(path, "write "+what, func() error {
		if notLink == nil {
			if err := os.Remove(path); err != nil {
				return err
			}
		}
		return disk.WriteFile(path, []byte(text))
	})
}

// Link makes path a link to target, in place of whatever is there.
func (s *Setup) Link(path, target string) {
	if current, _ := os.Readlink(path); current == target {
		s.Note(Fine, path, "a link to %s", target)
		return
	}
	s.change(path, "link to "+target, func() error {
		temp := filepath.Join(filepath.Dir(path), disk.TempPrefix+"link")
		_ = os.Remove(temp) // left by a run that was killed
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), disk.DirMode), os.Symlink(target, temp)); err != nil {
			return err
		}
		return os.Rename(temp, path)
	})
}

// Remove deletes the file at path, and the folders below top that this leaves empty.
func (s *Setup) Remove(path, top, what string) {
	if _, err := os.Lstat(path); err != nil {
		return
	}
	s.change(path, "remove "+what, func() error {
		err := os.Remove(path)
		for dir := filepath.Dir(path); strings.HasPrefix(dir, filepath.Clean(top)+string(filepath.Separator)); dir = filepath.Dir(dir) {
			if info, err := os.Lstat(dir); err != nil || !info.IsDir() || os.Remove(dir) != nil {
				break
			}
		}
		return err
	})
}

// CopyProgram makes [Setup.Program] a copy of the program at self.
func (s *Setup) CopyProgram(self string) {
	if sameContent(self, s.Program) {
		s.Note(Fine, s.Program, "the copy of belay that hooks run")
		return
	}
	s.change(s.Program, "copy this belay here for hooks to run", func() error {
		source, err := os.Open(self)
		if err != nil {
			return err
		}
		defer source.Close()
		_ = os.MkdirAll(filepath.Dir(s.Program), disk.DirMode) // OpenRoot says so if it is missing
		dir, err := os.OpenRoot(filepath.Dir(s.Program))
		if err != nil {
			return err
		}
		defer dir.Close()
		return disk.Replace(dir, filepath.Base(s.Program), func(f *os.File) error {
			_, err := io.Copy(f, source)
			return errors.Join(err, f.Chmod(0o700))
		})
	})
}

func sameContent(a, b string) bool {
	second, err := os.ReadFile(b)
	if err != nil {
		return false
	}
	first, err := os.ReadFile(a)
	return err == nil && bytes.Equal(first, second)
}

func (s *Setup) change(path, what string, do func() error) {
	var err error
	if !s.DryRun {
		if err = s.backUp(path); err == nil {
			err = do()
		}
	}
	if err != nil {
		s.Note(Failed, path, "cannot %s: %v", what, err)
		return
	}
	s.Note(Changed, path, "%s", what)
}

// backUp saves a file under its whole path, with a number if this is not the first time.
func (s *Setup) backUp(path string) error {
	if path == s.Program {
		return nil
	}
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	first := filepath.Join(s.Backups, strings.NewReplacer("/", "_", `\`, "_", ":", "_").Replace(path))
	for n, name := 1, first; ; n, name = n+1, fmt.Sprint(first, ".", n) {
		if _, err := os.Lstat(name); err != nil {
			return disk.WriteFile(name, data)
		}
	}
}
