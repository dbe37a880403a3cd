package cli

import (
	"context"
	"fmt"
	"os"
	"strconv"
	"strings"

	"golang.org/x/term"

	"belay/internal/app"
)

func (c *cli) inIsTerminal() bool { return term.IsTerminal(int(c.in.Fd())) }

func (c *cli) outIsTerminal() bool {
	file, ok := c.rawOut.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

func (c *cli) onTerminal() bool { return c.inIsTerminal() && c.outIsTerminal() }

// wantsPlain reports whether the user wants whole lines and no cursor movement.
func (c *cli) wantsPlain(flag bool) bool {
	return flag || c.host.Env.Get("TERM") == "dumb" || c.host.Env.Get("BELAY_PLAIN") != ""
}

// confirm asks a question whose default answer is no.
func (c *cli) confirm(ctx context.Context, question string) bool {
	answer, _ := c.ask(ctx, question+" [y/N] ", c.readLine)
	word, _ := app.FirstWord(strings.ToLower(answer))
	return word == "y" || word == "yes"
}

// askChoice returns the answer, or for a number the choice that has it.
func (c *cli) askChoice(ctx context.Context, prompt string, choices []string) (string, error) {
	answer, err := c.ask(ctx, prompt, c.readLine)
	n, notNumber := strconv.Atoi(answer)
	if notNumber != nil {
		return answer, err
	}
	if n < 1 || n > len(choices) {
		return "", app.Usagef("there is no choice %d", n)
	}
	return choices[n-1], nil
}

// askSecret hides what is typed, and leaves the terminal as it was even when it is interrupted.
func (c *cli) askSecret(ctx context.Context, prompt string) (string, error) {
	fd := int(c.in.Fd())
	state, err := term.GetState(fd)
	if err != nil {
		return "", err
	}
	defer term.Restore(fd, state) //nolint:errcheck // the terminal may be gone
	defer fmt.Fprintln(c.err)     // the Enter is hidden too
	return c.ask(ctx, prompt, func() ([]byte, error) { return term.ReadPassword(fd) })
}

// ask returns what read gives, and does not wait for it once ctx has ended.
func (c *cli) ask(ctx context.Context, prompt string, read func() ([]byte, error)) (string, error) {
	fmt.Fprint(c.err, prompt)
	var line []byte
	ended := make(chan error, 1)
	go func() {
		var err error
		line, err = read()
		ended <- err
	}()
	select {
	case err := <-ended:
		return strings.TrimSpace(string(line)), err
	case <-ctx.Done():
		return "", exit{exitCancelled, "cancelled; nothing was saved"}
	}
}

// readLine has no buffer, so the next line is left for whoever reads next.
// Where the input ends, so does the line.
func (c *cli) readLine() (line []byte, _ error) {
	next := make([]byte, 1)
	for {
		if n, _ := c.in.Read(next); n == 0 || next[0] == '\n' {
			return line, nil
		}
		line = append(line, next[0])
	}
}
