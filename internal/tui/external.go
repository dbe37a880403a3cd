package tui

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"

	tea "charm.land/bubbletea/v2"

	"belay/internal/disk"
)

// Edit hands the terminal to the user's editor, and returns text as they saved it.
func (c *Console) Edit(ctx context.Context, text string) (string, error) {
	file, err := os.CreateTemp("", "belay-*.md")
	if err != nil {
		return "", err
	}
	defer os.Remove(file.Name())
	_, err = file.WriteString(text)
	if err = errors.Join(err, file.Close()); err != nil {
		return "", err
	}
	s := c.screen
	cmd := s.editorCommand(file.Name())
	failure, err := await(ctx, c, func(done func(error)) {
		s.editing = true
		s.do(tea.ExecProcess(cmd, func(err error) tea.Msg {
			s.inbox.post(func() { s.editing = false; done(err) })
			return nil
		}))
	})
	if err = cmp.Or(err, failure); err != nil {
		return "", fmt.Errorf("the editor failed, so nothing is changed (set VISUAL or EDITOR): %w", err)
	}
	text, err = disk.ReadText(file.Name())
	return strings.TrimRight(text, "\n"), err
}

// editorCommand reads the variable as git does: as the start of a shell command.
func (s *screen) editorCommand(path string) *exec.Cmd {
	editor := cmp.Or(s.Env.Get("VISUAL"), s.Env.Get("EDITOR"))
	argv := []string{"/bin/sh", "-c", cmp.Or(editor, "vi") + ` "$@"`, "sh", path}
	if runtime.GOOS == "windows" {
		argv = append(strings.Fields(cmp.Or(strings.TrimSpace(editor), "notepad")), path)
	}
	cmd := exec.Command(argv[0], argv[1:]...) //nolint:forbidigo // it needs the terminal, which no proc.Runner gives
	cmd.Env, cmd.Stdin, cmd.Stdout, cmd.Stderr = s.Env, s.In, s.Out, s.Out
	return cmd
}
