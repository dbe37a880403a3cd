package cli

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"
	"time"

	"belay/internal/app"
	"belay/internal/disk"
)

const (
	maxInput = 8 << 20
	// inputPatience is how long a prompt waits for a pipe that may never be written to.
	inputPatience = 3 * time.Second
)

// prompt joins the arguments. "-" stands for standard input, and without one,
// what is piped in follows the prompt.
func (c *cli) prompt(ctx context.Context, args []string) (string, error) {
	required := len(args) == 0 || slices.Contains(args, "-")
	text := strings.Join(slices.DeleteFunc(slices.Clone(args), func(arg string) bool { return arg == "-" }), " ")
	if slices.Contains(args, "-") || c.isPiped() {
		piped, err := c.readInput(ctx, required)
		if err != nil {
			return "", err
		}
		text += "\n\n" + piped
	}
	if text = strings.TrimSpace(text); text == "" {
		return "", app.Usagef("the prompt is empty; give it as an argument, or - to read standard input")
	}
	return text, nil
}

func (c *cli) isPiped() bool {
	info, err := c.in.Stat()
	return err == nil && info.Mode()&fs.ModeCharDevice == 0
}

// readInput returns standard input as text. Unless it is required, it has
// inputPatience to begin.
func (c *cli) readInput(ctx context.Context, required bool) (string, error) {
	var data []byte
	begun, ended := make(chan struct{}), make(chan error, 1)
	go func() {
		in := bufio.NewReader(c.in)
		_, _ = in.Peek(1) // ReadAll meets any error again
		close(begun)
		var err error
		data, err = io.ReadAll(io.LimitReader(in, maxInput+1))
		ended <- err
	}()
	var impatient <-chan time.Time
	if !required {
		impatient = time.After(inputPatience)
	}
	for {
		select {
		case <-begun:
			begun, impatient = nil, nil
		case <-impatient:
			fmt.Fprintf(c.err, "belay: nothing came on standard input in %s, so it is not used; add - to wait for it, or </dev/null to start at once\n", inputPatience)
			return "", nil
		case <-ctx.Done():
			return "", context.Cause(ctx)
		case err := <-ended:
			if len(data) > maxInput {
				return "", app.Usagef("standard input is over %d MB; save it in the workspace and name the file instead", maxInput>>20)
			}
			return disk.Text(data), err
		}
	}
}
