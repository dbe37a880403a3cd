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

	"belay/internal/disk"
	"belay/internal/project"
	"belay/internal/workspace"
)

// maxFile is the most that is read of a file. Longer ones are data, or generated.
const maxFile = 512 << 10

// A definition is kept small, since a large tree has half a million.
type definition struct {
	// signature is the start of the defining line.
	signature string
	// owner is the type of a method, which is taken to be used no more than that is.
	key, owner key
	weight     float64
	line       int32
	// uses estimates how many other files refer to it.
	uses    int32
	private bool
}

// A source is a file with its definitions, by line.
type source struct {
	workspace.Entry
	definitions []definition
}

// A rank is the score of a definition, and where in [Map.sources] that is.
type rank struct {
	score      float64
	file, item int32
}

// A Map is the definitions of some source files.
type Map struct {
	Files   int
	sources []source
	// ranks has the most used first.
	ranks []rank
}

// Build maps the source files under dir. References are counted in all of files, which are by path.
// Symbols whose name or path holds a word of focus come first.
func Build(ctx context.Context, ws *workspace.Workspace, files []workspace.Entry, dir string, focus []string) (Map, error) {
	var m Map
	siblings := map[string]int32{}
	for _, file := range files {
		if project.LanguageOf(file.Path).Name != "" {
			m.sources = append(m.sources, source{Entry: file})
			siblings[path.Dir(file.Path)]++
		}
	}
	names := scanAll(ctx, ws.Opener(), m.sources, project.IsTest(dir+"/*"), focus)
	namesakes, total := map[key]int32{}, 0
	for _, file := range m.sources {
		for _, d := range file.definitions {
			namesakes[d.key]++
		}
		total += len(file.definitions)
	}
	m.ranks = make([]rank, 0, total)
	for i, file := range m.sources {
		if !disk.Under(file.Path, dir) {
			continue
		}
		m.Files++
		nearby := siblings[path.Dir(file.Path)] - 1
		for j := range file.definitions {
			d := &file.definitions[j]
			d.uses = names.others(d.key)
			if d.owner != 0 {
				d.uses = min(d.uses, names.others(d.owner))
			}
			if d.private {
				d.uses = min(d.uses, nearby)
			}
			m.ranks = append(m.ranks, rank{d.weight * (float64(d.uses) + 0.5) / float64(namesakes[d.key]), int32(i), int32(j)})
		}
	}
	slices.SortFunc(m.ranks, func(a, b rank) int {
		return cmp.Or(cmp.Compare(b.score, a.score), int(a.file-b.file), int(a.item-b.item))
	})
	return m, context.Cause(ctx)
}

// weightIn discounts names that would be common even if nobody meant this symbol.
func (s symbol) weightIn(file string, focus []string) float64 {
	weight := 1.0
	if plain := !strings.Contains(s.name[1:], "_") && strings.ToLower(s.name) == s.name; plain || len(s.name) < 3 {
		weight /= 5
	}
	if s.owner != 0 {
		weight /= 2
	}
	if s.private {
		weight /= 5
	}
	for _, word := range focus {
		if word = strings.ToLower(word); strings.Contains(file, word) || strings.Contains(strings.ToLower(s.name), word) {
			weight *= 1e6
		}
	}
	return weight
}

// scanAll gives the files their definitions, and passes over what cannot be
// read. Tests and generated files only add references.
func scanAll(ctx context.Context, open workspace.Opener, files []source, withTests bool, focus []string) *census {
	names, seed := newCensus(), maphash.MakeSeed()
	var next atomic.Int64
	var workers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), 8) {
		workers.Go(func() {
			s := &scanner{seed: seed}
			var text bytes.Buffer
			for n := int(next.Add(1)); n <= len(files) && ctx.Err() == nil; n = int(next.Add(1)) {
				file := &files[n-1]
				f, err := open(file.Entry)
				if err != nil {
					continue
				}
				text.Reset()
				_, _ = text.ReadFrom(io.LimitReader(f, maxFile))
				_ = f.Close() // nothing was written
				s.scan(file.Path, text.Bytes(), (withTests || !project.IsTest(file.Path)) && !isGenerated(file.Path, text.Bytes()))
				names.add(s.names)
				file.define(s.symbols, focus)
			}
		})
	}
	workers.Wait()
	return names
}

func (s *source) define(symbols []symbol, focus []string) {
	s.definitions = make([]definition, len(symbols))
	file := strings.ToLower(s.Path)
	for i, symbol := range symbols {
		symbol.weight = symbol.weightIn(file, focus)
		s.definitions[i] = symbol.definition
	}
}

func isGenerated(name string, text []byte) bool {
	top := text[:min(len(text), 500)]
	return strings.HasSuffix(name, ".min.js") || bytes.Contains(top, []byte("DO NOT EDIT")) || bytes.Contains(top, []byte("@generated"))
}

// Render lists the best symbols that fit in budget bytes, by file and line.
func (m Map) Render(budget int) string {
	const headingSize, mostOfOneFile = 130, 12
	chosen, room, shown := map[int32][]definition{}, budget-headingSize, 0
	// The first pass spreads the budget over files; the second spends what is left.
	for rest, most := m.ranks, mostOfOneFile; len(rest) > 0 && room > 0; most = len(m.ranks) {
		var later []rank
		for _, r := range rest {
			if len(chosen[r.file]) >= most {
				later = append(later, r)
				continue
			}
			file := m.sources[r.file]
			room -= len(file.definitions[r.item].String())
			if chosen[r.file] == nil {
				room -= len(file.Path) + 1
			}
			if room < 0 {
				break
			}
			chosen[r.file], shown = append(chosen[r.file], file.definitions[r.item]), shown+1
		}
		rest = later
	}
	var out strings.Builder
	fmt.Fprintf(&out, "%d of %d definitions in %d source files, as line: text [about how many other files use it]\n", shown, len(m.ranks), m.Files)
	for _, file := range slices.Sorted(maps.Keys(chosen)) {
		out.WriteString(m.sources[file].Path + "\n")
		for _, d := range slices.SortedFunc(slices.Values(chosen[file]), func(a, b definition) int { return int(a.line - b.line) }) {
			out.WriteString(d.String())
		}
	}
	return out.String()
}

func (d definition) String() string {
	return fmt.Sprintf(" %d: %s [%d]\n", d.line, d.signature, d.uses)
}
