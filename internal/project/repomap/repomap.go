// Package repomap outlines a code base: its definitions, ranked by how many
// files refer to them, within a budget of bytes. It reads tokens and not
// grammars, which is approximate and fast.
package repomap

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"hash/maphash"
	"io"
	"maps"
	"path"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"belay/internal/project"
	"belay/internal/workspace"
)

// maxFile is the most that is read of a file. Longer ones are data, or generated.
const maxFile = 512 << 10

// A Symbol is one definition.
type Symbol struct {
	File, Name string
	Line       int
	// Signature is the start of the defining line.
	Signature string
	// Uses estimates how many other files refer to it.
	Uses int

	// owner is the type of a method, which is taken to be used no more than that is.
	key, owner key
	private    bool
	score      float64
}

// A Map is the definitions of some source files, the most used first.
type Map struct {
	Files   int
	Symbols []Symbol
}

// Build maps the source files under dir. References are counted in all of files.
// Symbols whose name or path holds a word of focus come first.
func Build(ctx context.Context, ws *workspace.Workspace, files []workspace.Entry, dir string, focus []string) (Map, error) {
	var m Map
	siblings := map[string]int{}
	files = slices.DeleteFunc(slices.Clone(files), func(e workspace.Entry) bool { return project.LanguageOf(e.Path).Name == "" })
	for _, file := range files {
		if siblings[path.Dir(file.Path)]++; project.Within(file.Path, dir) {
			m.Files++
		}
	}
	scanners := scanAll(ctx, ws.Opener(), files, project.IsTest(dir+"/*"))
	definitions := map[key]int{}
	for _, s := range scanners {
		for _, symbol := range s.symbols {
			definitions[symbol.key]++
		}
		m.Symbols = append(m.Symbols, slices.DeleteFunc(s.symbols, func(symbol Symbol) bool { return !project.Within(symbol.File, dir) })...)
	}
	others := func(name key) (files int) {
		for _, s := range scanners {
			files += int(s.names[name].files)
		}
		return max(files-1, 0)
	}
	for i := range m.Symbols {
		symbol := &m.Symbols[i]
		if symbol.Uses = others(symbol.key); symbol.owner != 0 {
			symbol.Uses = min(symbol.Uses, others(symbol.owner))
		}
		if symbol.private {
			symbol.Uses = min(symbol.Uses, siblings[path.Dir(symbol.File)]-1)
		}
		symbol.score = symbol.weight(focus) * (float64(symbol.Uses) + 0.5) / float64(definitions[symbol.key])
	}
	slices.SortFunc(m.Symbols, func(a, b Symbol) int {
		if a.score != b.score {
			return cmp.Compare(b.score, a.score)
		}
		return cmp.Or(strings.Compare(a.File, b.File), a.Line-b.Line)
	})
	return m, context.Cause(ctx)
}

// weight discounts names that would be common even if nobody meant this symbol.
func (s Symbol) weight(focus []string) float64 {
	weight := 1.0
	if plain := !strings.Contains(s.Name[1:], "_") && strings.ToLower(s.Name) == s.Name; plain || len(s.Name) < 3 {
		weight /= 5
	}
	if s.owner != 0 {
		weight /= 2
	}
	if s.private {
		weight /= 5
	}
	for _, word := range focus {
		if strings.Contains(strings.ToLower(s.File+" "+s.Name), strings.ToLower(word)) {
			weight *= 1e6
		}
	}
	return weight
}

// scanAll passes over what cannot be read. Tests and generated files only add references.
func scanAll(ctx context.Context, open workspace.Opener, files []workspace.Entry, withTests bool) []*scanner {
	scanners := make([]*scanner, min(runtime.GOMAXPROCS(0), 4))
	seed := maphash.MakeSeed()
	var next atomic.Int64
	var workers sync.WaitGroup
	for i := range scanners {
		s := &scanner{seed: seed, names: map[key]tally{}}
		scanners[i] = s
		workers.Go(func() {
			var text bytes.Buffer
			for n := int(next.Add(1)); n <= len(files) && ctx.Err() == nil; n = int(next.Add(1)) {
				if f, err := open(files[n-1]); err == nil {
					text.Reset()
					_, _ = text.ReadFrom(io.LimitReader(f, maxFile))
					_ = f.Close() // nothing was written
					name := files[n-1].Path
					s.scan(name, text.Bytes(), (withTests || !project.IsTest(name)) && !isGenerated(name, text.Bytes()))
				}
			}
		})
	}
	workers.Wait()
	return scanners
}

func isGenerated(name string, text []byte) bool {
	top := text[:min(len(text), 500)]
	return strings.HasSuffix(name, ".min.js") || bytes.Contains(top, []byte("DO NOT EDIT")) || bytes.Contains(top, []byte("@generated"))
}

// Render lists the best symbols that fit in budget bytes, by file and line.
func (m Map) Render(budget int) string {
	const headingSize, mostOfOneFile = 130, 12
	chosen, room, shown := map[string][]Symbol{}, budget-headingSize, 0
	// The first pass spreads the budget over files; the second spends what is left.
	for rest, most := m.Symbols, mostOfOneFile; len(rest) > 0 && room > 0; most = len(m.Symbols) {
		var later []Symbol
		for _, s := range rest {
			if len(chosen[s.File]) >= most {
				later = append(later, s)
				continue
			}
			if room -= len(s.String()); chosen[s.File] == nil {
				room -= len(s.File) + 1
			}
			if room < 0 {
				break
			}
			chosen[s.File], shown = append(chosen[s.File], s), shown+1
		}
		rest = later
	}
	var out strings.Builder
	fmt.Fprintf(&out, "%d of %d definitions in %d source files, as line: text [about how many other files use it]\n", shown, len(m.Symbols), m.Files)
	for _, file := range slices.Sorted(maps.Keys(chosen)) {
		out.WriteString(file + "\n")
		for _, s := range slices.SortedFunc(slices.Values(chosen[file]), func(a, b Symbol) int { return a.Line - b.Line }) {
			out.WriteString(s.String())
		}
	}
	return out.String()
}

func (s Symbol) String() string { return fmt.Sprintf(" %d: %s [%d]\n", s.Line, s.Signature, s.Uses) }
