package memory

import (
	"math"
	"strings"
	"time"

	"belay/internal/memory/words"
)

// The weights of the ranking. docs/memory.md says how they were chosen.
const (
	// saturation and lengthBias are BM25's k1 and b.
	saturation, lengthBias = 2, 0.75
	headingWeight          = 3
	kinWeight              = 0.5
	passageWeight          = 0.2
	lineWeight             = 0.45
	phraseWeight           = 0.35
	dateWeight             = 2
	// A memory this far from a date in the query gets half of its weight.
	dateReach = 14 * day
	// Age takes at most this share of a score.
	ageWeight = 0.2
	// Each citation adds this share, up to maxCitations.
	citationWeight, maxCitations = 0.05, 6

	day = 24 * time.Hour
)

// halfLife returns the days in which a memory loses half of its freshness, and 0 for an unknown type.
func halfLife(kind Type) float64 {
	switch kind {
	case User, Feedback:
		return math.Inf(1)
	case Reference:
		return 365
	case Fact:
		return 180
	case Task, Handover:
		return 14
	}
	return 0
}

// standing scales a score by m's age and citations.
func (m Memory) standing(now time.Time) float64 {
	days := halfLife(m.Type)
	if days == 0 {
		days = halfLife(Fact)
	}
	freshness := math.Exp2(-float64(max(0, now.Sub(m.Updated)/day)) / days)
	return (1 - ageWeight*(1-freshness)) * (1 + citationWeight*float64(min(m.Citations, maxCitations)))
}

// A candidate is a memory on the shortlist.
type candidate struct {
	record
	id    int64
	terms string
	// closeness is from 0 to 1; see [Library.nearest].
	closeness float64

	// lines holds those with any term. The first is the heading.
	lines  []line
	length int
}

// A line holds the places where the query's forms occur in it.
type line struct {
	number int
	spots  []spot
}

type spot struct {
	position int
	*sense
}

// A sense is a form with all that is known of its worth.
type sense struct {
	form
	concept int
	// inMemory is its weight for a whole memory, and inLine for a passage. They
	// differ for a word that every memory has somewhere, but few lines do.
	inMemory, inLine float64
	lines            int
}

// rank scores the candidates, and drops those with nothing in common with q.
func (q query) rank(candidates []candidate, now time.Time) (hits []Hit) {
	q.locate(candidates)
	timeliness, timely := make([]float64, len(candidates)), 0.0
	for i, c := range candidates {
		timeliness[i] = c.timeliness(q.dates)
		timely += timeliness[i]
	}
	best := 1.0
	for i, c := range candidates {
		passage, at := c.bestPassage()
		score := q.bm25(c) + passageWeight*passage + lineWeight*c.strongLines() + phraseWeight*c.phrases() + dateWeight*rarity(timely, q.memories)*timeliness[i]
		hit := Hit{Memory: c.Memory, Score: score, Line: max(0, c.lines[at].number-1), Relevant: q.isRelevant(c, at) || c.closeness >= relevantCloseness}
		hits, best = append(hits, hit), max(best, score)
	}
	kept := hits[:0]
	for i, hit := range hits {
		// The closest meaning is worth as much as the best words.
		if hit.Score = (hit.Score + best*candidates[i].closeness) * hit.standing(now); hit.Score > 0 {
			kept = append(kept, hit)
		}
	}
	return kept
}

// locate finds the query's forms in the candidates, and weighs them.
func (q query) locate(candidates []candidate) {
	senses := map[string][]*sense{}
	for i, c := range q.concepts {
		for _, f := range c {
			// A form is never worth more for being rarer than the word that was asked for.
			worth := f.weight * rarity(float64(max(f.memories, c[0].memories)), q.memories)
			senses[f.term] = append(senses[f.term], &sense{form: f, concept: i, inMemory: worth})
		}
	}
	lines := 0
	for i := range candidates {
		candidates[i].locate(senses)
		lines += len(candidates[i].lines)
	}
	// The lines of the memories that are not on the shortlist count as lacking the term.
	all := float64(lines) * q.memories / float64(len(candidates))
	for _, group := range senses {
		for _, s := range group {
			s.inLine = s.weight * rarity(float64(max(s.lines, s.memories, q.concepts[s.concept][0].memories)), all)
		}
	}
}

func (c *candidate) locate(senses map[string][]*sense) {
	for number, text := range strings.Split(c.terms, "\n") {
		current := line{number: number}
		for term := range strings.FieldsSeq(text) {
			for _, s := range senses[term] {
				if !current.has(s) {
					s.lines++
				}
				current.spots = append(current.spots, spot{c.length, s})
			}
			c.length++
		}
		if text != "" || number == 0 {
			c.lines = append(c.lines, current)
		}
	}
}

func (l line) has(s *sense) bool {
	for _, other := range l.spots {
		if other.sense == s {
			return true
		}
	}
	return false
}

// A tallyByConcept keeps the best worth that each concept was seen with.
type tallyByConcept [maxConcepts]float64

func (t *tallyByConcept) see(concept int, worth float64) { t[concept] = max(t[concept], worth) }

func (t *tallyByConcept) sum() (total float64) {
	for _, worth := range t {
		total += worth
	}
	return total
}

func (q query) bm25(c candidate) float64 {
	counts := map[*sense]float64{}
	for i, l := range c.lines {
		for _, s := range l.spots {
			counts[s.sense]++
			if i == 0 {
				counts[s.sense] += headingWeight - 1
			}
		}
	}
	var best tallyByConcept
	damping := saturation * (1 - lengthBias + lengthBias*float64(c.length)/q.length)
	for s, count := range counts {
		best.see(s.concept, s.inMemory*count*(saturation+1)/(count+damping))
	}
	return best.sum()
}

// passage returns a line and the one after it.
func (c candidate) passage(at int) []line { return c.lines[at:min(at+2, len(c.lines))] }

// coverage returns the worth of the concepts that some lines hold between them.
func coverage(lines []line) float64 {
	var covered tallyByConcept
	for _, l := range lines {
		for _, s := range l.spots {
			covered.see(s.concept, s.inLine)
		}
	}
	return covered.sum()
}

// strongLines is a soft maximum of the lines' coverage: the best one counts in
// full, and others that come near it add a little.
func (c candidate) strongLines() float64 {
	const softness = 2
	sum := 0.0
	for i := range c.lines {
		sum += math.Expm1(coverage(c.lines[i:i+1]) / softness)
	}
	return softness * math.Log1p(sum)
}

// bestPassage finds the two neighbouring lines that cover the most of the query.
func (c candidate) bestPassage() (score float64, at int) {
	for i := range c.lines {
		if sum := coverage(c.passage(i)); sum > score {
			score, at = sum, i
		}
	}
	return score, at
}

// phrases rewards neighbours in the query that are at most one term apart in a line.
func (c candidate) phrases() float64 {
	var pairs tallyByConcept
	for _, l := range c.lines {
		for i, a := range l.spots {
			for _, b := range l.spots[i+1:] {
				if b.position-a.position > 2 {
					break
				}
				if b.position != a.position && (a.concept == b.concept+1 || b.concept == a.concept+1) {
					pairs.see(min(a.concept, b.concept), min(a.inLine, b.inLine))
				}
			}
		}
	}
	return pairs.sum()
}

// timeliness is 1 when c was written on, or names, one of the dates, and falls with the distance.
func (c candidate) timeliness(dates []words.Date) (best float64) {
	year, month, today := c.Updated.Date()
	for _, own := range append(c.Dates, words.Date{Year: year, Month: int(month), Day: today}) {
		if own.Year == 0 {
			continue
		}
		at, _ := own.Span(year)
		for _, date := range dates {
			start, end := date.Span(own.Year)
			gap := max(start.Sub(at), at.Sub(end.Add(-day)), 0)
			best = max(best, math.Exp2(-float64(gap)/float64(dateReach)))
		}
	}
	return best
}

// isRelevant asks for one telling word in the heading or two in the best
// passage, and for more as a longer request makes chance meetings likelier.
// A phrase in common counts as one more word, and a plain word as none.
func (q query) isRelevant(c candidate, at int) bool {
	var evidence tallyByConcept
	see := func(lines []line, worth float64) {
		for _, l := range lines {
			for _, s := range l.spots {
				if s.plain {
					continue
				}
				if common := float64(s.memories) > max(3, q.memories/4); common {
					evidence.see(s.concept, worth*s.weight/2)
				} else {
					evidence.see(s.concept, worth*s.weight)
				}
			}
		}
	}
	see(c.lines[:1], 1)
	see(c.passage(at), 0.5)
	sum := evidence.sum()
	if c.phrases() > 0 {
		sum += 0.5
	}
	return sum > 0 && sum >= math.Sqrt(float64(q.asked))/2
}
