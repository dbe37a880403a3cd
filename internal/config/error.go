package config

import (
	"fmt"
	"strings"
)

// An Error is a mistake in the settings. It ends a command with status 2.
type Error struct {
	Source  Source
	Key     string
	Problem string
}

func (e *Error) Error() string {
	var parts []string
	for _, part := range []string{e.Source.place(), e.Key, e.Problem} {
		if part != "" {
			parts = append(parts, part)
		}
	}
	return strings.Join(parts, ": ")
}

// A Layer is one of the places that settings come from.
type Layer string

// The layers, weakest first.
const (
	FromDefault Layer = "default"
	FromUser    Layer = "user"
	FromProject Layer = "project"
	FromProfile Layer = "profile"
	FromEnv     Layer = "environment"
	FromFlag    Layer = "flag"
)

// A Source says where a value was written.
type Source struct {
	Layer Layer `json:"layer"`
	// Name is that of the profile or the variable.
	Name string `json:"name,omitempty"`
	File string `json:"file,omitempty"`
	Line int    `json:"line,omitempty"`
}

func (s Source) String() string {
	return strings.TrimSpace(string(s.Layer) + " " + s.Name)
}

func (s Source) place() string {
	switch {
	case s.Line > 0:
		return fmt.Sprintf("%s:%d", s.File, s.Line)
	case s.File != "":
		return s.File
	}
	return s.Name
}
