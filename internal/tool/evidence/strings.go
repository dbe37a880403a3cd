package evidence

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"strings"

	"belay/internal/tool"
)

// longestString is where a run of text is broken into a further line.
const longestString = 1000

type stringsArgs struct {
	Path      string `json:"path"`
	MinLength int    `json:"min_length,omitempty" jsonschema:"default 4"`
	Contains  string `json:"contains,omitempty" jsonschema:"only strings that hold this text"`
	Offset    int64  `json:"offset,omitempty"`
	Limit     int    `json:"limit,omitempty" jsonschema:"default 200, at most 2000"`
}

func (o Options) extractStrings(_ context.Context, args stringsArgs) (tool.Action, error) {
	return o.reading(args.Path, func(ctx context.Context, path string) (string, error) {
		file, err := o.open(path, args.Offset)
		if err != nil {
			return "", err
		}
		defer file.Close()
		s := sieve{shortest: tool.Count(args.MinLength, 4, longestString), wanted: []byte(args.Contains), limit: tool.Count(args.Limit, 200, 2000)}
		if err := file.each(ctx, args.Offset, s.take); err != nil {
			return "", err
		}
		s.endRun(file.size)
		return cmp.Or(strings.Join(s.lines, "\n"), "No strings found."), nil
	})
}

// A sieve gathers runs of printable bytes. It sees secrets only blanked out, so
// that what it is asked to look for cannot be used to guess one.
type sieve struct {
	shortest, limit int
	wanted          []byte
	run             []byte
	lines           []string
}

// take reports whether there is room for more.
func (s *sieve) take(w window) bool {
	for i, b := range w.data {
		printable := isPrintable(b) || b == '\t'
		if !printable && len(s.run) > 0 || len(s.run) == longestString {
			s.endRun(w.offset + int64(i))
		}
		if printable {
			s.run = append(s.run, b)
		}
	}
	return len(s.lines) <= s.limit
}

func (s *sieve) endRun(end int64) {
	run, start := s.run, end-int64(len(s.run))
	s.run = s.run[:0]
	switch {
	case len(run) < s.shortest || !bytes.Contains(run, s.wanted):
	case len(s.lines) < s.limit:
		s.lines = append(s.lines, fmt.Sprintf("%d: %s", start, run))
	case len(s.lines) == s.limit:
		s.lines = append(s.lines, fmt.Sprintf("[There are more. Go on with offset %d.]", start))
	}
}
