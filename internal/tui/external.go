package tui

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"strings"

	tea "charm.land/bubbletea/v2"

	"belay/internal/disk"
	"belay/internal/proc"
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
	cmd := Editor(s.Env, s.In, s.Out, file.Name())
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

// Editor returns the user's editor on a terminal. It reads the variable as git
// does: as the start of a shell command.
func Editor(env proc.Env, in io.Reader, out io.Writer, path string) *exec.Cmd {
	editor := cmp.Or(env.Get("VISUAL"), env.Get("EDITOR"))
	argv := []string{"/bin/sh", "-c", cmp.Or(editor, "vi") + ` "$@"`, "sh", path}
	if runtime.GOOS == "windows" {
		argv = append(strings.Fields(cmp.Or(strings.TrimSpace(editor), "notepad")), path)
	}
	cmd := exec.Command(argv[0], argv[1:]...) //nolint:forbidigo // it needs the terminal, which no proc.Runner gives
	cmd.Env, cmd.Stdin, cmd.Stdout, cmd.Stderr = env, in, out, out
	return cmd
}
