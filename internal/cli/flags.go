package cli

import (
	"errors"
	"math"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"belay/internal/tool"
)

// modelFlags adds the flags that choose who answers.
func (c *cli) modelFlags(cmd *cobra.Command) {
	flags, settings := cmd.Flags(), &c.options.Flags
	flags.StringVar(&settings.Provider, "provider", "", "the provider, such as anthropic, openai or ollama")
	flags.StringVarP(&settings.Model, "model", "m", "", "the model: NAME, PROVIDER/NAME, a tier, a role or auto")
	flags.StringVar(&settings.BaseURL, "base-url", "", "the `URL` of the provider or of any compatible server")
	flags.StringVar(&settings.GGUF, "gguf", "", "start llama-server on this model `file`, and stop it at the end")
	flags.StringVar(&settings.Effort, "effort", "", "how hard the model thinks: off, low, medium, high or max")
}

// agentFlags adds the flags of every command that starts an agent.
func (c *cli) agentFlags(cmd *cobra.Command) {
	c.modelFlags(cmd)
	flags, settings := cmd.Flags(), &c.options.Flags
	grant := func(power tool.Access, usage string) {
		flags.BoolFunc("allow-"+power.String(), usage, func(value string) error {
			on, err := strconv.ParseBool(value)
			c.options.Access &^= power
			if on {
				c.options.Access |= power
			}
			return err
		})
	}
	grant(tool.Write, "allow edits in the workspace")
	grant(tool.Shell, "allow sandboxed commands")
	grant(tool.Network, "allow the network")
	flags.StringArrayVar(&c.options.Allow, "allow", nil, "allow what one `rule` matches")
	c.trustFlag(cmd)
	flags.StringVar(&c.worktree, "worktree", "", "work in the worktree of this `slug`, which is created if need be")
	c.serversFlag(cmd)
	flags.StringArrayVar(&c.options.AddDirs, "add-dir", nil, "add a `folder` to the workspace")
	flags.StringVar(&settings.Sandbox.Backend, "sandbox", "", "\"off\" runs commands without a sandbox")
	flags.StringVar(&settings.Mode, "mode", "", "default, coding, plan, review or security")
	flags.StringSliceVar((*[]string)(&settings.Tools), "tools", nil, "the `names` of the tools to advertise, or all")
	flags.IntVar(&settings.MaxSteps, "max-steps", 0, "stop a turn after this many model requests (default 200)")
	flags.Float64Var(&settings.MaxCost, "max-cost", 0, "stop once this many US `dollars` are spent")
	flags.Func("timeout", "stop a turn after this `duration`, such as 90s or 10m", func(value string) (err error) {
		settings.TimeoutSeconds, err = seconds(value)
		return err
	})
	flags.IntVar(&settings.ContextTokens, "context-tokens", 0, "the model's context window, in `tokens`")
	flags.IntVar(&settings.MaxToolResultChars, "max-tool-result-chars", 0, "the most `bytes` of one tool result that the model is sent")
}

// seconds reads a duration, or a bare number of seconds, and rounds it up.
func seconds(value string) (int, error) {
	if _, err := strconv.ParseFloat(value, 64); err == nil {
		value += "s"
	}
	duration, err := time.ParseDuration(value)
	if err != nil || duration <= 0 {
		return 0, errors.New("give a duration such as 90s or 10m")
	}
	return int(math.Ceil(duration.Seconds())), nil
}

func (c *cli) trustFlag(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&c.options.Trust, "trust", false, "trust the repository for this run")
}

func projectFlag(cmd *cobra.Command) *bool {
	return cmd.Flags().Bool("project", false, "use the project's .belay folder in place of your own")
}

func dryRunFlag(cmd *cobra.Command) *bool {
	return cmd.Flags().Bool("dry-run", false, "say what would change, and change nothing")
}
