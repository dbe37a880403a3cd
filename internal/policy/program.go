package policy

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"belay/internal/disk"
	"belay/internal/hook"
	"belay/internal/proc"
)

const (
	// maxArguments is under the most that Linux passes in one argument.
	maxArguments = 120 << 10
	maxVerdict   = 1 << 20
	// maxRuns is how often one program is started for one call.
	maxRuns = 200
	// maxProgramBytes bounds each file that is read for the user's trust.
	maxProgramBytes = 64 << 20
)

// findProgram returns the file in dir, or in its folder of enforcers, that a name means.
func findProgram(dir, name string) string {
	if dir == "" || !filepath.IsLocal(name) || strings.EqualFold(filepath.Ext(name), ".md") {
		return ""
	}
	for _, candidate := range []string{name, name + ".py", name + ".sh", filepath.Join("enforcers", name), filepath.Join("enforcers", name+".py")} {
		if info, err := os.Stat(filepath.Join(dir, candidate)); err == nil && info.Mode().IsRegular() {
			return filepath.Join(dir, candidate)
		}
	}
	// UAP puts a policy's id before the name of an enforcer that is attached to it.
	if found, _ := fs.Glob(os.DirFS(dir), "enforcers/????????-????-????-????-????????????_"+Slug(name)+".py"); found != nil {
		return filepath.Join(dir, found[0])
	}
	return ""
}

// Programs returns all that lies among the project's policies and is no
// Markdown. Any of it may be run or imported, so all of it needs trust.
func (s *Set) Programs() (files []disk.File) {
	_ = filepath.WalkDir(s.projects, func(path string, entry fs.DirEntry, err error) error {
		ext := strings.ToLower(filepath.Ext(path))
		if errors.Is(err, fs.ErrNotExist) || err == nil && (entry.IsDir() || ext == ".md" || ext == ".removed" && entry.Name()[0] == '.') {
			return nil
		}
		file := disk.File{Path: ProjectDir + filepath.ToSlash(strings.TrimPrefix(path, s.projects)), Err: err}
		if err == nil {
			file.Text, file.Err = programText(path, entry)
		}
		files = append(files, file)
		return nil
	})
	return files
}

func programText(path string, entry fs.DirEntry) (string, error) {
	if info, err := entry.Info(); err != nil || !info.Mode().IsRegular() || info.Size() > maxProgramBytes {
		return "", fmt.Errorf("it is not a regular file of at most %d MB", maxProgramBytes>>20)
	}
	data, err := os.ReadFile(path)
	if !utf8.Valid(data) || bytes.IndexByte(data, 0) >= 0 {
		return fmt.Sprintf("a binary file with the SHA-256 %x\n", sha256.Sum256(data)), err
	}
	return string(data), err
}

// withheld says why the project's program may not run, or returns nil.
func (g *Guard) withheld(program string) error {
	files := g.Set.Programs()
	var err error
	if !slices.ContainsFunc(files, func(f disk.File) bool { return filepath.Join(g.Set.root, f.Path) == program }) {
		err = fmt.Errorf("its enforcer %s cannot be reviewed", program)
	}
	for _, file := range files {
		if file.Err != nil {
			return fmt.Errorf("%s: %w", file.Path, file.Err)
		} else if !g.Admit(file) {
			err = fmt.Errorf("%s is withheld until the user runs 'belay trust'", file.Path)
		}
	}
	return err
}

// askProgram runs a policy's program on the operation, and returns its objection or "".
func (o *operation) askProgram(p *Policy) (string, error) {
	if o.runs[p]++; o.runs[p] > maxRuns {
		return "", fmt.Errorf("its enforcer is asked about at most %d files of one call", maxRuns)
	}
	if len(o.Input) > maxArguments {
		return "", fmt.Errorf("its enforcer takes at most %d KB of arguments; send smaller pieces", maxArguments>>10)
	}
	if p.Scope == Project {
		if err := o.withheld(p.Program); err != nil {
			return "", err
		}
	}
	ctx, cancel := context.WithTimeoutCause(o.ctx, p.timeout, fmt.Errorf("it took over %s", p.timeout))
	defer cancel()
	output, err := proc.Capture(ctx, o.Runner(p.Scope), o.spec(p.Program), maxVerdict)
	if err != nil {
		return "", fmt.Errorf("its enforcer gave no verdict: %w", err)
	}
	var verdict struct {
		Allowed *bool
		Reason  string
		Warning json.RawMessage
	}
	printed := bytes.TrimSpace(output.Stdout)
	if json.Unmarshal(printed, &verdict) != nil {
		_ = json.Unmarshal(printed[bytes.LastIndexByte(printed, '\n')+1:], &verdict) // it may have logged first
	}
	complaint := strings.TrimSpace(disk.Text(output.Stderr))
	switch {
	case output.Status == hook.BlockStatus || verdict.Allowed != nil && !*verdict.Allowed:
		return cmp.Or(strings.TrimSpace(verdict.Reason), complaint, p.rule()), nil
	case output.Status != 0:
		return "", fmt.Errorf("its enforcer ended with status %d: %s", output.Status, complaint[strings.LastIndexByte(complaint, '\n')+1:])
	case verdict.Allowed == nil:
		return "", errors.New(`its enforcer printed no verdict such as {"allowed": true}`)
	case string(verdict.Warning) == "true":
		o.warning = strings.TrimSpace(verdict.Reason)
	}
	return "", nil
}

func (o *operation) spec(program string) proc.Spec {
	argv := []string{program, "--operation", o.Name, "--args", cmp.Or(string(o.Input), "{}")}
	switch filepath.Ext(program) {
	case ".py":
		argv = append([]string{"python3", "-B"}, argv...) // a compiled module would be one more file to trust
	case ".sh":
		argv = append([]string{"sh"}, argv...)
	}
	t, delivering := o.tree(), "0"
	if o.Delivering {
		delivering = "1"
	}
	return proc.Spec{Argv: argv, Dir: t.dir, Untrusted: []string{o.Root}, Env: proc.Env{
		"UAP_REPO_ROOT=" + cmp.Or(t.repo.MainRoot(), t.dir), "UAP_WORKTREE_ROOT=" + t.dir, "UAP_DELIVER_ACTIVE=" + delivering,
	}}
}
