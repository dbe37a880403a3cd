package config

import (
	"errors"
	"io/fs"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"belay/internal/disk"
)

const (
	formatVersion = 1
	maxFileBytes  = 256 << 10
)

// UserFile is where the settings for every project are kept.
func UserFile(home string) string { return filepath.Join(home, "config.json") }

// ProjectFile is where a repository keeps its own settings.
func ProjectFile(workspace string) string { return filepath.Join(workspace, ".belay", "config.json") }

// file declares what a settings file may hold.
type file struct {
	Settings
	Schema   string              `json:"$schema"`
	Version  int                 `json:"version"`
	Profiles map[string]Settings `json:"profiles"`
}

func fileRoot() field { return field{typ: reflect.TypeFor[file]()} }

// A document is a settings file, checked.
type document struct {
	values   []assignment
	profiles []profile
}

// An assignment gives a value to one setting, or to one entry of a map.
type assignment struct {
	field
	// entry is the key in the map, if the field is one.
	entry  string
	value  reflect.Value
	node   hujson.Value
	source Source
}

// target is the field, or the entry of it, that gets the value.
func (a assignment) target() field {
	if a.typ.Kind() == reflect.Map {
		return a.element(a.entry)
	}
	return a.field
}

func (a assignment) key() string { return a.target().key() }

// readDocument returns an empty document for a missing file.
func readDocument(layer Layer, path string) (document, error) {
	text, err := readText(path)
	if text == "" {
		return document{}, err
	}
	return parseDocument(Source{Layer: layer, File: path}, text)
}

func readText(path string) (string, error) {
	text, err := disk.ReadBounded(path, maxFileBytes)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", &Error{Problem: err.Error()}
	}
	return text, nil
}

func parseDocument(source Source, text string) (document, error) {
	var doc document
	tree, err := parseSyntax(source, text)
	if err != nil {
		return doc, err
	}
	d := newDecoder(source, text)
	err = d.members(tree, fileRoot(), func(node hujson.Value, f field) error {
		switch f.name() {
		case "$schema":
			return nil
		case "version":
			return d.version(node, f)
		case "profiles":
			return d.members(node, f, func(node hujson.Value, f field) error {
				p, err := d.profile(node, f)
				doc.profiles = append(doc.profiles, p)
				return err
			})
		}
		f.index = f.index[1:] // from file to the Settings in it
		return d.flatten(node, f, &doc.values)
	})
	return doc, err
}

// parseSyntax takes a file of nothing but comments as an empty object.
func parseSyntax(source Source, text string) (hujson.Value, error) {
	if !strings.HasSuffix(text, "\n") && text != "" {
		text += "\n" // ends a last line that is a comment
	}
	tree, err := hujson.Parse([]byte(text))
	if err == nil {
		return tree, nil
	}
	if empty, err := hujson.Parse([]byte(text + "{}\n")); err == nil && empty.StartOffset == len(text) {
		return empty, nil
	}
	return tree, &Error{Source: source, Problem: "not valid JSON: " + strings.TrimPrefix(err.Error(), "hujson: ")}
}

func (d *decoder) version(node hujson.Value, f field) error {
	version, err := d.decode(node, f)
	if err == nil && version.Int() > formatVersion {
		return d.fail(node, f, "this belay reads version %d; run 'belay update'", formatVersion)
	}
	return err
}

// flatten adds an assignment for each setting and each map entry under node.
func (d *decoder) flatten(node hujson.Value, f field, values *[]assignment) error {
	assign := func(node hujson.Value, as field) error {
		d.guarded = false
		value, err := d.decode(node, as)
		a := assignment{field: f, entry: as.name(), value: value, node: node, source: d.at(node)}
		a.guarded = d.guarded
		*values = append(*values, a)
		return err
	}
	switch {
	case f.isSection():
		return d.members(node, f, func(node hujson.Value, member field) error { return d.flatten(node, member, values) })
	case f.typ.Kind() == reflect.Map:
		return d.members(node, f, assign)
	}
	return assign(node, f)
}

func (d *decoder) profile(node hujson.Value, f field) (profile, error) {
	p := profile{name: f.name(), node: node, source: d.at(node)}
	if slices.Contains(builtinProfiles(), p.name) {
		return p, d.fail(node, f, "this profile is built in; choose another name")
	}
	err := d.flatten(node, f, &p.values)
	for i := range p.values {
		a := &p.values[i]
		if a.key() == f.key()+".profile" {
			return p, d.fail(a.node, a.field, "a profile cannot pick another one")
		}
		a.path = a.path[len(f.path):]
		a.source.Layer, a.source.Name = FromProfile, p.name
	}
	return p, err
}
