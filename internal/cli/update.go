package cli

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"belay/internal/tui"
	"belay/internal/update"
)

// feed is set by the linker in a release.
var feed string

type updateReport struct {
	Current string `json:"current"`
	Latest  string `json:"latest"`
	Newer   bool   `json:"newer"`
}

func (c *cli) updateCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "update", Short: "Replace belay with the latest release"}
	check := cmd.Flags().Bool("check", false, "only say whether there is a newer one")
	asJSON := jsonFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		ctx, cancel := context.WithTimeout(cmd.Context(), 10*time.Minute)
		defer cancel()
		report, err := c.update(ctx, *check)
		switch {
		case err != nil:
			return err
		case *asJSON:
			return printJSON(c, report)
		case !report.Newer:
			fmt.Fprintf(c.out, "belay %s is up to date.\n", report.Current)
		case *check:
			fmt.Fprintln(c.out, c.releaseNotice(report.Latest))
		default:
			fmt.Fprintf(c.out, "Updated belay from %s to %s.\n", report.Current, report.Latest)
		}
		return nil
	}
	return cmd
}

func (c *cli) update(ctx context.Context, onlyCheck bool) (updateReport, error) {
	feed, err := c.host.ReleaseFeed()
	if err != nil {
		return updateReport{}, err
	}
	latest, err := feed.Latest(ctx)
	report := updateReport{Current: c.host.Version, Latest: latest.Version, Newer: update.Newer(latest.Version, c.host.Version)}
	if err != nil || onlyCheck || !report.Newer {
		return report, err
	}
	return report, c.host.InstallRelease(ctx, feed, latest)
}

func (c *cli) releaseNotice(latest string) string {
	return fmt.Sprintf("belay %s is out, and this is %s. Run 'belay update'.", latest, c.host.Version)
}

// announceRelease tells of a newer release, if the daily check finds one.
func (ui *interactive) announceRelease(ctx context.Context, c *tui.Console) {
	if latest := ui.project().NewerRelease(context.WithoutCancel(ctx)); latest != "" {
		c.Notef("%s", ui.releaseNotice(latest))
	}
}
