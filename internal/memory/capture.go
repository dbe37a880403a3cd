package memory

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"belay/internal/memory/words"
	"belay/internal/printable"
)

const (
	maxLessons    = 3
	exchangeBytes = 6000
)

// A Model answers one request that has no tools.
type Model func(ctx context.Context, system, request string) (string, error)

// An Exchange is a finished turn. What tools returned is no part of it, so that
// a page or a file cannot plant a memory by itself.
type Exchange struct {
	Request, Answer string
	Changed         []string
}

// MayTeach is false for an exchange too slight to be worth a request, such as "thanks".
func (e Exchange) MayTeach() bool { return len(e.Changed) > 0 || len(words.Terms(e.Request)) >= 3 }

// Capture has a model pick the lessons of an exchange, and saves the new ones as candidates.
func Capture(ctx context.Context, s Store, ask Model, exchange Exchange) (saved []Memory, err error) {
	request, answer := printable.Head(exchange.Request, exchangeBytes), printable.Head(exchange.Answer, exchangeBytes)
	known, err := s.Search(ctx, request+"\n"+answer, maxRecalled)
	if err != nil {
		return nil, err
	}
	var text strings.Builder
	for _, hit := range known {
		fmt.Fprintf(&text, "<known id=%q>\n%s\n</known>\n", hit.ID(), hit.Excerpt())
	}
	fmt.Fprintf(&text, "<user>\n%s\n</user>\n<agent>\n%s\n</agent>\n<changed>%s</changed>", request, answer, printable.Head(strings.Join(exchange.Changed, " "), 1000))
	reply, err := ask(ctx, prompt("capture"), text.String())
	if err != nil {
		return nil, err
	}
	var lessons []Memory
	_, list, _ := strings.Cut(reply, "[")
	if json.NewDecoder(strings.NewReader("["+list)).Decode(&lessons) != nil {
		return nil, errors.New("the model did not answer with a list of lessons")
	}
	for _, lesson := range lessons[:min(len(lessons), maxLessons)] {
		m, err := propose(ctx, s, lesson, known)
		if err == nil {
			saved = append(saved, m)
		} else if !errors.Is(err, ErrInvalid) {
			return saved, err
		}
	}
	return saved, nil
}

// propose saves what a model may say of a lesson, under a name that replaces nothing.
func propose(ctx context.Context, s Store, lesson Memory, known []Hit) (Memory, error) {
	m := Memory{
		Name: Slug(printable.Head(lesson.Name, 60)), Scope: Private, Type: lesson.Type, Description: lesson.Description, Body: lesson.Body,
		Scene: lesson.Scene, Files: lesson.Files, Relations: lesson.Relations,
	}
	if !slices.Contains([]Type{User, Feedback, Reference}, m.Type) {
		m.Type = Fact
	}
	if i := slices.IndexFunc(known, func(h Hit) bool { return h.ID() == lesson.Contradicts || h.Name == lesson.Contradicts }); i >= 0 {
		m.Contradicts = known[i].ID()
	}
	m, err := m.Checked()
	if err != nil {
		return m, err
	}
	alike, err := s.Search(ctx, m.Description, maxRecalled)
	if err != nil {
		return m, err
	}
	if slices.ContainsFunc(alike, func(h Hit) bool { return strings.EqualFold(h.Description, m.Description) }) {
		return m, invalidf("%s is already known", m.Name)
	}
	for n, name := 2, m.Name; ; n++ {
		if _, err := Get(ctx, s, m.Name); errors.Is(err, ErrInvalid) {
			return s.Write(ctx, m)
		} else if err != nil {
			return m, err
		}
		m.Name = fmt.Sprintf("%s-%d", name, n)
	}
}

// Candidates returns the memories that await review, the newest first.
func Candidates(ctx context.Context, s Store) ([]Memory, error) {
	private, err := s.List(ctx, Filter{Scope: Private})
	return slices.DeleteFunc(private, func(m Memory) bool { return !m.IsCandidate() }), err
}

// Destination returns the scope that a candidate goes to unless the user chooses.
func (m Memory) Destination() Scope {
	switch {
	case m.Proposed != "":
		return m.Proposed
	case m.Type == User || m.Type == Feedback:
		return Personal
	}
	return Project
}

// Accept makes a candidate permanent in a scope, and archives the memory that it contradicts.
func Accept(ctx context.Context, s Store, candidate Memory, scope Scope) (Memory, error) {
	if scope == Private {
		return candidate, invalidf("a candidate is private already; accept it as personal or project")
	}
	m := candidate
	m.Scope, m.Proposed, m.Contradicts = scope, "", ""
	m, err := s.Write(ctx, m)
	if err != nil {
		return m, err
	}
	if candidate.Contradicts != "" && candidate.Contradicts != m.ID() {
		if _, err := s.Forget(ctx, candidate.Contradicts); err != nil && !errors.Is(err, ErrInvalid) {
			return m, err
		}
	}
	_, err = s.Forget(ctx, candidate.ID())
	return m, err
}
