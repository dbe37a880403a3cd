package memory

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"

	"belay/internal/printable"
	"belay/internal/store"
)

const (
	// embedBatch is how many new memories one search embeds, the newest first.
	embedBatch = 64
	embedBytes = 4000
	neighbours = 10
	// relevantCloseness is how close a memory must be to be offered with no word in common.
	relevantCloseness = 0.5
)

// An Embedder turns texts into vectors that point alike when they mean alike.
type Embedder interface {
	// Model names the space of the vectors.
	Model() string
	Embed(ctx context.Context, texts []string) ([][]float32, error)
}

// nearest returns the closeness of the rows that mean most nearly what text
// does. When the embedder fails, the search goes on by words alone.
func (l *Library) nearest(ctx context.Context, text string) map[int64]float64 {
	if l.options.Embedder == nil {
		return nil
	}
	target, err := l.embed(ctx, text)
	var closeness map[int64]float64
	if err == nil {
		closeness, err = l.closeness(ctx, target)
	}
	if err != nil {
		l.warn(fmt.Sprintf("memory is searched by words alone, because embedding failed: %v", err))
	}
	return closeness
}

// embed returns the vector of text, and in the same request gets those that memories lack.
func (l *Library) embed(ctx context.Context, text string) ([]float32, error) {
	model := l.options.Embedder.Model()
	lacking, err := store.Collect(ctx, l.db, func(c *candidate) []any { return []any{&c.id, &c.record} },
		"SELECT id, record FROM files WHERE record IS NOT NULL AND id NOT IN (SELECT id FROM vectors WHERE model = ?) ORDER BY updated DESC LIMIT ?", model, embedBatch)
	if err != nil {
		return nil, err
	}
	texts := []string{text}
	for _, c := range lacking {
		m := c.masked(l.options.Mask)
		texts = append(texts, m.Description+"\n"+m.Body)
	}
	for i := range texts {
		texts[i] = printable.Head(l.options.Mask(texts[i]), embedBytes)
	}
	vectors, err := l.options.Embedder.Embed(ctx, texts)
	if err != nil {
		return nil, err
	} else if len(vectors) != len(texts) {
		return nil, fmt.Errorf("%d vectors came for %d texts", len(vectors), len(texts))
	}
	for i, c := range lacking {
		blob, _ := binary.Append(nil, binary.LittleEndian, vectors[i+1]) // numbers always encode
		if _, err := l.db.ExecContext(ctx, "REPLACE INTO vectors VALUES (?, ?, ?)", c.id, model, blob); err != nil {
			return nil, err
		}
	}
	return vectors[0], nil
}

// closeness measures from the mean similarity, which differs from model to model, up to identity.
func (l *Library) closeness(ctx context.Context, target []float32) (map[int64]float64, error) {
	rows, err := store.Collect(ctx, l.db, func(s *similarity) []any { s.target = target; return []any{&s.id, s} },
		"SELECT id, vector FROM vectors WHERE model = ?", l.options.Embedder.Model())
	slices.SortFunc(rows, func(a, b similarity) int { return cmp.Compare(b.cosine, a.cosine) })
	mean := 0.0
	for _, row := range rows {
		mean += row.cosine / float64(len(rows))
	}
	closeness := map[int64]float64{}
	for _, row := range rows[:min(len(rows), neighbours)] {
		if row.cosine > mean {
			closeness[row.id] = (row.cosine - mean) / (1 - mean)
		}
	}
	return closeness, err
}

// A similarity compares a stored vector with a target as it is read, so that none is kept.
type similarity struct {
	id     int64
	target []float32
	cosine float64
}

func (s *similarity) Scan(column any) error {
	blob, _ := column.([]byte)
	if len(blob) != 4*len(s.target) {
		return errors.New("the model's vectors have changed in length; delete the memory index")
	}
	var product, own, other float64
	for i, t := range s.target {
		v := float64(math.Float32frombits(binary.LittleEndian.Uint32(blob[4*i:])))
		product, own, other = product+v*float64(t), own+v*v, other+float64(t*t)
	}
	if own*other > 0 {
		s.cosine = product / math.Sqrt(own*other)
	}
	return nil
}
