package cli

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"
	"go.yaml.in/yaml/v3"

	"belay/internal/app"
	"belay/internal/plainjson"
	"belay/internal/tui"
)

// jsonFlag adds --json to a command.
func jsonFlag(cmd *cobra.Command) *bool { return cmd.Flags().Bool("json", false, "print JSON") }

// printJSON writes one value for scripts.
func printJSON[T any](c *cli, value T) error {
	return plainjson.Encoder(c.rawOut, "  ").Encode(value)
}

// printList writes a listing as a JSON array or as a table with a row for each
// item. With nothing to list, people are told empty instead.
func printList[T any](c *cli, asJSON bool, items []T, empty string, row func(T) []string) error {
	switch {
	case asJSON:
		return printJSON(c, append([]T{}, items...))
	case len(items) == 0:
		fmt.Fprintln(c.err, empty)
		return nil
	}
	if console, inSession := c.out.(*tui.Console); inSession {
		rows := make([][]string, len(items))
		for i, item := range items {
			rows[i] = row(item)
		}
		console.Table(rows)
		return nil
	}
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, item := range items {
		cells := row(item)
		// The later lines of a cell stay in the last column.
		fmt.Fprintln(table, strings.ReplaceAll(strings.Join(cells, "\t"), "\n", "\n"+strings.Repeat("\t", len(cells)-1)))
	}
	_ = table.Flush() // a Builder takes everything
	_, err := io.WriteString(c.out, text.String())
	return err
}

func (c *cli) warn(problem string) { fmt.Fprintln(c.err, "warning:", problem) }

// printNotices says what opening the project had to tell, for a command that starts no session.
func (c *cli) printNotices(p *app.Project) {
	for _, notice := range p.Notices {
		fmt.Fprintln(c.err, progressLine(notice))
	}
}

// printYAML goes through JSON, whose tags name the keys.
func printYAML[T any](c *cli, value T) error {
	var encoded bytes.Buffer
	var tree any
	if err := cmp.Or(json.NewEncoder(&encoded).Encode(value), yaml.Unmarshal(encoded.Bytes(), &tree)); err != nil {
		return err
	}
	encoder := yaml.NewEncoder(c.out)
	encoder.SetIndent(2)
	return cmp.Or(encoder.Encode(tree), encoder.Close())
}
