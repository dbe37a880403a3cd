package board

import (
	"fmt"
	"strings"
	"time"
)

// Row returns the cells of a task's line in a listing.
func (t Task) Row() []string {
	title := t.Title
	switch {
	case t.Status == InProgress:
		title += " (" + t.Holder.String() + ")"
	case len(t.WaitsFor) > 0 && !t.Status.closed():
		title += " (waits for " + commas(t.WaitsFor) + ")"
	}
	return []string{fmt.Sprint(t.ID), fmt.Sprint("P", t.Priority), string(t.Status), t.Type, title}
}

func (t Task) String() string { return strings.Join(t.Row(), " ") }

func (d Detail) String() string {
	parts := []string{d.Task.String()}
	if len(d.Needs) > 0 {
		parts[0] += "\nNeeds: " + commas(d.Needs)
	}
	if d.Description != "" {
		parts = append(parts, d.Description)
	}
	history := make([]string, len(d.History))
	for i, e := range d.History {
		history[i] = e.Time.Local().Format("2006-01-02 15:04  ") + e.Who + ": " + strings.ReplaceAll(e.What, "\n", "\n  ")
	}
	return strings.Join(append(parts, strings.Join(history, "\n")), "\n\n")
}

// Row returns the cells of a reservation's line in a listing.
func (r Reservation) Row() []string { return []string{r.Path, r.Holder.String(), r.terms(time.Now())} }

func (r Reservation) String() string { return r.Path + ": " + strings.Join(r.Row()[1:], ", ") }

func (r Reservation) terms(now time.Time) string {
	terms := fmt.Sprintf("%d min left", (r.Expires.Sub(now)+time.Minute-1)/time.Minute)
	if r.Shared {
		terms += ", shared"
	}
	if r.Task != 0 {
		terms += fmt.Sprint(", task ", r.Task)
	}
	if r.Reason != "" {
		terms += " (" + r.Reason + ")"
	}
	return terms
}
