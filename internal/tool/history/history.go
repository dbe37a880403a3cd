// Package history has the tools with which a model gets back what has left its
// context: cut outputs, masked results, compacted steps and earlier sessions.
package history

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"belay/internal/printable"
	"belay/internal/session"
	"belay/internal/tool"
)

const maxHits = 30

type tools struct {
	current *session.Session
	project session.Stores
	// readable also has the stores that are not searched.
	readable session.Stores
}

// Tools returns read_output and search_sessions, over one project's sessions.
// The outputs in others can be read too.
func Tools(current *session.Session, project session.Store, others ...session.Store) []tool.Tool {
	t := tools{current, session.Stores{project}, append(session.Stores{project}, others...)}
	return []tool.Tool{
		tool.Simple("read_output", "Read an output that was cut or masked, or an entry that search_sessions found.", 0, t.read),
		tool.Simple("search_sessions", "Search this conversation, compacted steps too, and the project's earlier sessions.", 0, t.search),
	}
}

type readArgs struct {
	ID       string `json:"id"`
	Offset   int    `json:"offset,omitempty" jsonschema:"in bytes"`
	Contains string `json:"contains,omitempty" jsonschema:"show only lines with these words"`
}

func (t tools) read(_ context.Context, call tool.Call, args readArgs) (tool.Result, error) {
	result, err := t.load(args.ID)
	if err != nil {
		return result, err
	}
	if args.Contains != "" {
		query := session.NewQuery(args.Contains)
		var kept strings.Builder
		for line := range strings.Lines(result.Text) {
			if query.Matches(line) {
				kept.WriteString(line)
			}
		}
		result.Text = kept.String()
	}
	size := len(result.Text)
	if args.Offset < 0 || args.Offset > size {
		return tool.Result{}, fmt.Errorf("the offset must be from 0 to %d", size)
	}
	page := result.Text[args.Offset:]
	if len(page) > call.Limit {
		page = page[:printable.RuneStart(page, call.Limit)]
		if end := strings.LastIndexByte(page, '\n'); end > len(page)/2 {
			page = page[:end+1]
		}
		page += fmt.Sprintf("[%d bytes in all; go on at offset %d]", size, args.Offset+len(page))
	}
	result.Text = page
	return result, nil
}

// load takes a stored output's id, an entry's number, or SESSION#NUMBER.
func (t tools) load(id string) (tool.Result, error) {
	s := t.current
	if name, rest, elsewhere := strings.Cut(id, "#"); elsewhere {
		found, err := t.readable.Find(name)
		if err == nil {
			s, err = found.Store.View(found.ID)
		}
		if err != nil {
			return tool.Result{}, err
		}
		defer s.Close()
		id = rest
	}
	seq, err := strconv.ParseInt(id, 10, 64)
	if err != nil {
		data, err := s.Outputs.Read(id)
		return tool.Result{Text: string(data)}, err
	}
	e, _ := s.Read(seq)
	passage, ok := session.PassageOf(e.Body)
	if !ok {
		return tool.Result{}, fmt.Errorf("entry %d holds no text; take an id from a note or from search_sessions", seq)
	}
	return tool.Result{Text: passage.Text, Images: passage.Images}, nil
}

type searchArgs struct {
	Query   string `json:"query" jsonschema:"words that must all occur"`
	Earlier bool   `json:"earlier,omitempty" jsonschema:"search earlier sessions too"`
}

func (t tools) search(_ context.Context, _ tool.Call, args searchArgs) (result tool.Result, err error) {
	query := session.NewQuery(args.Query)
	var hits []session.Hit
	if args.Earlier {
		hits, err = t.project.Search(query, maxHits)
	} else {
		for hit := range t.current.Search(query) {
			if hits = append(hits, hit); len(hits) == maxHits {
				break
			}
		}
	}
	var lines []string
	for _, hit := range hits {
		id := strconv.FormatInt(hit.Seq, 10)
		if hit.Session != t.current.ID {
			id = hit.Session + "#" + id
		}
		if !strings.Contains(hit.Excerpt, "search_sessions") { // the search itself holds its words
			lines = append(lines, fmt.Sprintf("[%s] %s: %s", id, hit.Speaker, hit.Excerpt))
		}
	}
	switch {
	case len(lines) == 0:
		lines = []string{"No match. Try fewer words, or earlier sessions."}
	case len(hits) == maxHits:
		lines = append(lines, "There may be more; add a word. read_output shows an entry whole.")
	}
	return tool.Result{Text: strings.Join(lines, "\n")}, err
}
