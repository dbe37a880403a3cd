package evidence

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"belay/internal/secret"
	"belay/internal/tool"
)

type hexArgs struct {
	Path   string `json:"path"`
	Offset int64  `json:"offset,omitempty"`
	Length int    `json:"length,omitempty" jsonschema:"default 256, at most 4096"`
}

func (o Options) hexDump(_ context.Context, args hexArgs) (tool.Action, error) {
	return o.reading(args.Path, func(_ context.Context, path string) (string, error) {
		file, err := o.open(path, args.Offset)
		if err != nil {
			return "", err
		}
		defer file.Close()
		w, err := file.window(args.Offset, tool.Count(args.Length, 256, 4096))
		if err != nil {
			return "", err
		}
		text := w.hex() + fmt.Sprintf("[%d of %d bytes, from offset %d.", len(w.data), file.size, w.offset)
		if w.secrets != nil {
			text += " ** is a byte of a secret."
		}
		return text + "]", nil
	})
}

func (w window) hex() string {
	const perRow = 16
	var out strings.Builder
	at := 0
	for row := range slices.Chunk(w.data, perRow) {
		fmt.Fprintf(&out, "%08x ", w.offset+int64(at))
		letters := slices.Clone(row)
		for i, b := range row {
			if slices.ContainsFunc(w.secrets, func(m secret.Match) bool { return m.Start <= at && at < m.End }) {
				out.WriteString(" **")
			} else {
				fmt.Fprintf(&out, " %02x", b)
			}
			if !isPrintable(b) {
				letters[i] = '.'
			}
			at++
		}
		fmt.Fprintf(&out, "%*s  |%s|\n", 3*(perRow-len(row)), "", letters)
	}
	return out.String()
}

func isPrintable(b byte) bool { return ' ' <= b && b <= '~' }
