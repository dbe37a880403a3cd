package policy

import (
	"bytes"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"belay/internal/disk"
)

// helperModule is what Python enforcers import from their own folder.
const helperModule = "_common.py"

// Install copies a built-in policy into a scope, where its settings can be
// edited. One that is there already is switched on, and otherwise left as it is.
func (s *Set) Install(name string, scope Scope) (*Policy, error) {
	file, isBuiltin := builtinFile(name)
	if Slug(name) == "worktree_enforcement" {
		return s.Install("worktree_required", scope)
	} else if !isBuiltin {
		return nil, mistakef("there is no built-in policy %.60q (see 'belay policy list --all')", name)
	}
	if p, err := s.Find(name, scope); err == nil {
		return s.Label(p, EnabledLabel, "yes")
	}
	return s.create(file, scope, "")
}

// Add copies the policy at an absolute path into a scope, with these labels
// set, and with it the program that lies beside it.
func (s *Set) Add(path string, scope Scope, labels map[string]string) (*Policy, error) {
	file := readFile(path)
	p, err := parse(file, scope, filepath.Dir(path))
	if err != nil {
		return nil, err
	}
	if p.Program != "" && p.enforcer != "" {
		labels[enforcerLabel] = filepath.Base(p.Program)
	}
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		file.Text, _ = withLabel(file.Text, key, labels[key]) // it has just been read
	}
	return s.create(file, scope, p.Program)
}

func (s *Set) create(file disk.File, scope Scope, program string) (*Policy, error) {
	slug := Slug(file.Name())
	path := filepath.Join(s.dir(scope), slug+".md")
	_, errTaken := s.Find(slug, scope)
	if _, errFile := os.Lstat(path); errTaken == nil || errFile == nil {
		return nil, mistakef("there is already a %s policy %s; edit it, or run 'belay policy remove %[2]s'", scope, slug)
	}
	if slug == "" || slug == "readme" {
		return nil, mistakef("%s cannot name a policy; rename it", file.Path)
	}
	if program != "" {
		if err := s.copyProgram(program, scope, filepath.Base(program)); err != nil {
			return nil, err
		}
	}
	return s.save(disk.File{Path: path, Text: file.Text}, scope)
}

// Label sets one of a policy's labels in its file.
func (s *Set) Label(p *Policy, key, value string) (*Policy, error) {
	file := readFile(s.fileOf(p))
	text, err := withLabel(file.Text, key, value)
	file.Text, file.Err = text, errors.Join(file.Err, err)
	return s.save(file, p.Scope)
}

// Attach makes a copy of the program at an absolute path the policy's enforcer, under a name.
func (s *Set) Attach(p *Policy, name, program string) (*Policy, error) {
	if name = Slug(strings.TrimSuffix(name, filepath.Ext(program))); name == "" || strings.EqualFold(filepath.Ext(program), ".md") {
		return nil, mistakef("an enforcer needs a name, and is no Markdown file")
	}
	name += filepath.Ext(program)
	if err := s.copyProgram(program, p.Scope, name); err != nil {
		return nil, err
	}
	return s.Label(p, enforcerLabel, name)
}

// Remove moves a policy's file to a hidden name beside it, which it returns.
func (s *Set) Remove(p *Policy) (kept string, err error) {
	old, err := os.CreateTemp(s.dir(p.Scope), "."+p.Slug+"-*.removed")
	if err != nil {
		return "", err
	}
	return old.Name(), errors.Join(old.Close(), os.Rename(s.fileOf(p), old.Name()))
}

func (s *Set) fileOf(p *Policy) string { return filepath.Join(s.dir(p.Scope), filepath.Base(p.Path)) }

// save writes a file only if it holds a policy. One that had CRLF keeps it.
func (s *Set) save(file disk.File, scope Scope) (*Policy, error) {
	p, err := parse(file, scope, s.dir(scope))
	if err != nil {
		return nil, err
	}
	if old, _ := os.ReadFile(file.Path); bytes.Contains(old, []byte("\r\n")) {
		file.Text = strings.ReplaceAll(file.Text, "\n", "\r\n")
	}
	return p, s.write(scope, filepath.Base(file.Path), []byte(file.Text))
}

func (s *Set) copyProgram(from string, scope Scope, name string) error {
	data, err := os.ReadFile(from)
	if err != nil {
		return mistakef("cannot read the enforcer: %w", err)
	}
	if err := s.write(scope, name, data); err != nil {
		return err
	}
	if helper, err := os.ReadFile(filepath.Join(filepath.Dir(from), helperModule)); err == nil && filepath.Ext(from) == ".py" {
		return s.write(scope, helperModule, helper)
	}
	return os.Chmod(filepath.Join(s.dir(scope), name), 0o700)
}

// write follows no link in a project, which could lead anywhere.
func (s *Set) write(scope Scope, name string, data []byte) error {
	path := filepath.Join(s.dir(scope), name)
	for part := path; scope == Project && part != s.root; part = filepath.Dir(part) {
		if _, err := os.Readlink(part); err == nil {
			return mistakef("%s is a link, and links are not followed", part)
		}
	}
	return disk.WriteFile(path, data)
}
