package evidence

import (
	"context"
	"fmt"
	"runtime"
	"strings"
	"time"

	"belay/internal/proc"
	"belay/internal/secret"
	"belay/internal/tool"
)

type processArgs struct {
	Contains string `json:"contains,omitempty" jsonschema:"only lines that hold this text, in any case"`
	Limit    int    `json:"limit,omitempty" jsonschema:"default 100, at most 1000"`
}

func (o Options) listProcesses(ctx context.Context, _ tool.Call, args processArgs) (tool.Result, error) {
	const longestLine = 300
	table, err := o.processTable(ctx)
	if err != nil {
		return tool.Result{}, err
	}
	// Masking comes before the filter and the cut, so that neither gives a secret away.
	heading, rows, _ := strings.Cut(maskArguments(o.Masker.Mask(table)), "\n")
	var lines []string
	for row := range strings.Lines(rows) {
		if strings.Contains(strings.ToLower(row), strings.ToLower(args.Contains)) {
			lines = append(lines, fmt.Sprintf("%.*s", longestLine, strings.TrimRight(row, "\r\n")))
		}
	}
	return tool.Result{Text: heading + "\n" + firstLines(lines, tool.Count(args.Limit, 100, 1000))}, nil
}

func (o Options) processTable(ctx context.Context) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, 20*time.Second)
	defer cancel()
	argv := []string{"ps", "-A", "-ww", "-o", "pid,ppid,user,etime,pcpu,rss,args"}
	if runtime.GOOS == "windows" {
		argv = []string{"tasklist", "/fo", "csv"}
	}
	root := o.Workspace.Root()
	out, err := proc.Capture(ctx, o.Local, proc.Spec{Argv: argv, Dir: root, Untrusted: o.Workspace.Roots()}, 16<<20)
	if err == nil && (out.Status != 0 || out.Truncated) {
		err = fmt.Errorf("%s failed: %s", argv[0], out.Stderr)
	}
	return string(out.Stdout), err
}

// maskArguments hides the credentials that other programs were given, which
// only their place betrays: --password=x, --token x, API_KEY=x, Bearer x.
func maskArguments(table string) string {
	var settings proc.Env
	for line := range strings.Lines(table) {
		previous := ""
		for word := range strings.FieldsSeq(line) {
			switch {
			case strings.EqualFold(previous, "bearer"), strings.EqualFold(previous, "basic"):
				settings = append(settings, "TOKEN="+word)
			case strings.HasPrefix(word, "-"):
			case strings.HasPrefix(previous, "-") && !strings.Contains(previous, "="), strings.HasSuffix(previous, ":"):
				settings = append(settings, strings.Trim(previous, "-:")+"="+word)
			}
			settings, previous = append(settings, strings.TrimLeft(word, "-")), word
		}
	}
	masker := secret.NewMasker()
	masker.AddEnv(settings)
	return masker.Mask(table)
}
