package web

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"belay/internal/tool"
)

const (
	instantAnswers           = "https://api.duckduckgo.com/"
	usualResults, maxResults = 5, 20
)

type searchArgs struct {
	Query      string `json:"query"`
	MaxResults int    `json:"max_results,omitempty" jsonschema:"default 5, at most 20"`
}

type hit struct {
	Title   string `json:"title"`
	URL     string `json:"url"`
	Snippet string `json:"snippet"`
}

// A backend is one search, and the way to read its answer.
type backend struct {
	exchange
	parse func(body []byte) ([]hit, error)
	// nothing is what to say when there are no hits.
	nothing string
}

func (o Options) search(_ context.Context, args searchArgs) (tool.Action, error) {
	query, count := strings.TrimSpace(args.Query), tool.Count(args.MaxResults, usualResults, maxResults)
	if query == "" {
		return tool.Action{}, errors.New("the query is empty")
	}
	b, err := o.backend(query, count)
	if err != nil {
		return tool.Action{}, fmt.Errorf("the user's web.searchEndpoint is wrong: %w", err)
	}
	if o.SearchEndpoint != "" {
		// The endpoint's leave to be private is not another host's.
		o.AllowPrivate = true
		o.Authorize = func(context.Context, string, string) error {
			return errors.New("the search endpoint redirects to another host; web.searchEndpoint must name that one")
		}
	}
	return tool.Action{
		Summary: query,
		Effects: tool.Effects{Hosts: []string{b.host}},
		Run: func(ctx context.Context, _ tool.Call) (tool.Result, error) {
			hits, err := o.ask(ctx, b)
			if err != nil {
				return tool.Result{}, err
			}
			return tool.Result{Text: cmp.Or(list(hits[:min(len(hits), count)]), b.nothing)}, nil
		},
	}, o.refuseSecrets(query)
}

func (o Options) backend(query string, count int) (backend, error) {
	if o.SearchEndpoint == "" {
		values := url.Values{"q": {query}, "format": {"json"}, "no_html": {"1"}, "no_redirect": {"1"}, "t": {"belay"}}
		e, err := newExchange(searchName, http.MethodGet, instantAnswers+"?"+values.Encode(), nil)
		return backend{e, parseInstantAnswer, "No results. The default back end knows only well-known topics: try the topic's name alone, or fetch_url. The user can set web.searchEndpoint for full search."}, err
	}
	body, _ := json.Marshal(struct { // a string and a number always encode
		Query      string `json:"query"`
		MaxResults int    `json:"maxResults"`
	}{query, count})
	e, err := newExchange(searchName, http.MethodPost, o.SearchEndpoint, bytes.NewReader(body))
	if err == nil {
		e.request.Header.Set("Content-Type", "application/json")
	}
	return backend{e, parseResults, "No results."}, err
}

func (o Options) ask(ctx context.Context, b backend) ([]hit, error) {
	r, err := o.send(ctx, b.exchange)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		err = failure.Err // The endpoint's URL may hold its key.
	}
	switch {
	case err != nil:
		return nil, fmt.Errorf("search at %s: %w", b.host, err)
	case r.failed:
		return nil, fmt.Errorf("search at %s: it answered %s", b.host, r.status)
	}
	hits, err := b.parse(r.body)
	if err != nil {
		return nil, fmt.Errorf("search at %s: the answer is not the expected JSON: %w", b.host, err)
	}
	return hits, nil
}

func parseResults(body []byte) ([]hit, error) {
	var answer struct{ Results []hit }
	err := json.Unmarshal(body, &answer)
	if err == nil && answer.Results == nil {
		err = errors.New(`it has no "results" array`)
	}
	return answer.Results, err
}

// A topic of an instant answer is a link, or a group of them.
type topic struct {
	Text, FirstURL string
	Topics         []topic
}

func parseInstantAnswer(body []byte) ([]hit, error) {
	var answer struct {
		Heading, AbstractText, AbstractURL string
		Results, RelatedTopics             []topic
	}
	err := json.Unmarshal(body, &answer)
	var hits []hit
	if answer.AbstractText != "" {
		hits = append(hits, hit{answer.Heading, answer.AbstractURL, answer.AbstractText})
	}
	return appendTopics(appendTopics(hits, answer.Results), answer.RelatedTopics), err
}

func appendTopics(hits []hit, topics []topic) []hit {
	for _, t := range topics {
		if t.FirstURL != "" {
			hits = append(hits, hit{Title: t.Text, URL: t.FirstURL})
		}
		hits = appendTopics(hits, t.Topics)
	}
	return hits
}

func list(hits []hit) string {
	entries := make([]string, len(hits))
	for i, h := range hits {
		entries[i] = strings.TrimSpace(fmt.Sprintf("%d. %s\n%s\n%s", i+1, h.Title, h.URL, h.Snippet))
	}
	return strings.Join(entries, "\n\n")
}
