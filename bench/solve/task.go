package main

import (
	"context"
	"embed"
	"errors"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/tools/txtar"
)

//go:embed tasks/*.txtar
var taskFiles embed.FS

// A task is an archive named LANGUAGE-TITLE, whose comment is the prompt.
type task struct {
	name string
	*txtar.Archive
}

// The folders of a task that the agent never sees.
const (
	hidden   = "hidden"
	solution = "solution"
)

func loadTasks() (tasks []task, err error) {
	entries, err := taskFiles.ReadDir("tasks")
	for _, entry := range entries {
		data, readErr := taskFiles.ReadFile("tasks/" + entry.Name())
		tasks, err = append(tasks, task{strings.TrimSuffix(entry.Name(), ".txtar"), txtar.Parse(data)}), errors.Join(err, readErr)
	}
	return tasks, err
}

func (t task) prompt() string { return strings.TrimSpace(string(t.Comment)) }

// write puts the files of one of the task's folders into dir; "." is the project.
func (t task) write(folder, dir string) (err error) {
	for _, file := range t.Files {
		if path.Dir(file.Name) == folder {
			err = errors.Join(err, os.WriteFile(filepath.Join(dir, path.Base(file.Name)), file.Data, 0o644))
		}
	}
	return err
}

// checker returns the command that runs the hidden tests, and only those.
func (t task) checker() []string {
	var tests []string
	for _, file := range t.Files {
		if path.Dir(file.Name) == hidden {
			tests = append(tests, path.Base(file.Name))
		}
	}
	switch language, _, _ := strings.Cut(t.name, "-"); language {
	case "python":
		return append([]string{"python3", "-B", "-m", "unittest"}, tests...)
	case "typescript":
		return append([]string{"tsx", "--test"}, tests...)
	}
	return []string{"go", "test", "-vet=off", "."}
}

// check reports whether the work in dir passes the hidden tests.
func (t task) check(ctx context.Context, dir string) (bool, error) {
	if err := t.write(hidden, dir); err != nil {
		return false, err
	}
	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	argv := t.checker()
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Dir = dir
	err := cmd.Run()
	if _, ran := errors.AsType[*exec.ExitError](err); ran {
		return false, nil
	}
	return err == nil, err
}
