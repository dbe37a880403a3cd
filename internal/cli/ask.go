package cli

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"belay/internal/app"
	"belay/internal/event"
)

// An answer is what 'ask --json' prints.
type answer struct {
	Provider    string      `json:"provider"`
	Model       string      `json:"model"`
	Text        string      `json:"text"`
	Stop        event.Stop  `json:"stop"`
	Usage       event.Usage `json:"usage"`
	Placeholder bool        `json:"placeholder,omitempty"`
}

func (c *cli) askCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "ask PROMPT",
		Short: "Get one reply from the model, without tools or the project",
		Example: `  belay ask "say hello"
  git diff | belay ask "Write a commit message for this" --model small --no-stream`,
		Args: cobra.ArbitraryArgs,
	}
	c.modelFlags(cmd)
	asJSON := jsonFlag(cmd)
	whole := cmd.Flags().Bool("no-stream", false, "print the reply only once it is whole")
	cmd.RunE = c.inProject(func(ctx context.Context, p *app.Project, args []string) error {
		prompt, err := c.prompt(ctx, args)
		if err != nil {
			return err
		}
		c.printNotices(p)
		printer := &replyPrinter{c: c, live: !*asJSON && !*whole}
		reply, err := p.Ask(ctx, prompt, printer.receive)
		if err == nil && *asJSON {
			usage := reply.Usage.Add(printer.wasted)
			err = printJSON(c, answer{reply.Provider, reply.Model, reply.Text, reply.Stop, usage, reply.Placeholder})
		} else if err == nil && *whole {
			printer.write(reply.Text)
		}
		printer.endLine()
		if err != nil {
			return err
		}
		return shortfall(reply)
	})
	return cmd
}

// shortfall returns why a reply that arrived is no full answer, if it is not.
func shortfall(reply event.Reply) error {
	switch {
	case reply.Placeholder:
		return exit{exitFailed, "no model answered: the reply is the offline stand-in's"}
	case reply.Stop == event.StopRefused:
		return exit{exitFailed, "the model declined to answer"}
	case reply.Stop == event.StopLength:
		return exit{exitStopped, "the reply stops at the model's output limit"}
	}
	return nil
}

// A replyPrinter sends a reply's text to standard output, and news of the
// request to standard error.
type replyPrinter struct {
	c    *cli
	live bool
	// wasted is what failed attempts consumed.
	wasted           event.Usage
	printed, midLine bool
}

func (p *replyPrinter) receive(body event.Body) {
	switch b := body.(type) {
	case event.TextDelta:
		if p.live {
			p.write(b.Text)
		}
	case event.Retracted:
		if p.printed {
			p.note("warning: the text so far was cut off; disregard it (--no-stream prints only a whole reply)")
			p.printed = false
		}
	case event.Spent:
		p.wasted = p.wasted.Add(b.Usage)
	default:
		p.note(progressLine(body))
	}
}

func (p *replyPrinter) write(text string) {
	if text != "" {
		io.WriteString(p.c.out, text)
		p.printed, p.midLine = true, !strings.HasSuffix(text, "\n")
	}
}

func (p *replyPrinter) note(line string) {
	if line != "" {
		p.endLine()
		fmt.Fprintln(p.c.err, line)
	}
}

func (p *replyPrinter) endLine() {
	if p.midLine {
		p.write("\n")
	}
}
