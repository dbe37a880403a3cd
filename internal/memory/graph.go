package memory

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"belay/internal/memory/words"
)

// An Edge is a relation that a memory states.
type Edge struct {
	From, Verb, To string
	// Source is the [Memory.ID] of the memory that states it.
	Source string
}

func (e Edge) String() string {
	return fmt.Sprintf("%s -> %s -> %s [%s]", e.From, e.Verb, e.To, e.Source)
}

// paths returns the files that m lists or mentions.
func (m Memory) paths() []string {
	paths := slices.Concat(m.Files, words.Paths(m.Description+"\n"+m.Body))
	slices.Sort(paths)
	return slices.Compact(paths)
}

// edges returns m's relations, its [[links]] to other memories, and its files.
func (m Memory) edges() (edges []Edge) {
	for _, relation := range m.Relations {
		if parts := strings.Split(relation, "->"); len(parts) == 3 {
			edges = append(edges, Edge{strings.TrimSpace(parts[0]), strings.TrimSpace(parts[1]), strings.TrimSpace(parts[2]), m.ID()})
		}
	}
	for _, rest := range strings.Split(m.Body, "[[")[1:] {
		if name, _, closed := strings.Cut(rest, "]]"); closed && name != "" && strings.EqualFold(Slug(name), name) {
			edges = append(edges, Edge{m.Name, "links to", name, m.ID()})
		}
	}
	for _, path := range m.paths() {
		edges = append(edges, Edge{m.Name, "concerns", path, m.ID()})
	}
	return edges
}

// maxEdges is the most that [Graph] returns.
const maxEdges = 60

// Graph returns the edges within some hops of an entity, the nearest first.
func Graph(ctx context.Context, s Store, entity string, hops int) (edges []Edge, err error) {
	if strings.TrimSpace(entity) == "" {
		return nil, invalidf("name an entity: a thing, a path or a memory")
	}
	ctx, frontier := AtOneMoment(ctx), []string{entity}
	for ; hops > 0 && len(frontier) > 0; hops-- {
		var next []string
		for _, node := range frontier {
			found, err := s.List(ctx, Filter{Entity: node, Limit: maxEdges})
			if err != nil {
				return nil, err
			}
			for _, edge := range edgesOf(found) {
				if other, touches := edge.across(node); touches && !slices.Contains(edges, edge) {
					edges, next = append(edges, edge), append(next, other)
				}
			}
			if len(edges) >= maxEdges {
				return edges[:maxEdges], nil
			}
		}
		frontier = next
	}
	return edges, nil
}

func edgesOf(memories []Memory) (edges []Edge) {
	for _, m := range memories {
		edges = append(edges, m.edges()...)
	}
	return edges
}

func (e Edge) across(node string) (other string, touches bool) {
	if strings.EqualFold(e.From, node) {
		return e.To, true
	}
	return e.From, strings.EqualFold(e.To, node)
}

// A Scene is a strand of work, and the memories that name it, the newest first.
type Scene struct {
	Name     string
	Memories []Memory
	// Heat grows with the memories' number, freshness and citations.
	Heat float64
}

// Scenes returns those of the latest 500 memories, the hottest first.
func Scenes(ctx context.Context, s Store) (scenes []Scene, err error) {
	latest, err := s.List(ctx, Filter{Limit: 500})
	for _, m := range latest {
		if m.Scene == "" {
			continue
		}
		i := slices.IndexFunc(scenes, func(scene Scene) bool { return Slug(scene.Name) == Slug(m.Scene) })
		if i < 0 {
			i, scenes = len(scenes), append(scenes, Scene{Name: m.Scene})
		}
		weeks := max(0, time.Since(m.Updated).Hours()/(7*24))
		scenes[i].Memories = append(scenes[i].Memories, m)
		scenes[i].Heat += float64(1+min(m.Citations, maxCitations)) / (1 + weeks)
	}
	slices.SortStableFunc(scenes, func(a, b Scene) int { return cmp.Compare(b.Heat, a.Heat) })
	return scenes, err
}

// String gives the scene and its latest memories.
func (s Scene) String() string {
	return fmt.Sprintf("%s (heat %.1f, %d saved)\n%s", s.Name, s.Heat, len(s.Memories), Lines(s.Memories[:min(3, len(s.Memories))]))
}
