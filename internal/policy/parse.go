package policy

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"belay/internal/cmdline"
	"belay/internal/disk"
	"belay/internal/policy/expr"
)

const (
	maxFileBytes   = 256 << 10
	usualTimeout   = 10 * time.Second
	longestTimeout = 10 * time.Minute
)

// parse reads a policy's file. dir is the absolute folder in which to look for
// its program. An error names the file and the line.
func parse(file disk.File, scope Scope, dir string) (*Policy, error) {
	p := &Policy{Slug: Slug(file.Name()), Scope: scope, Path: file.Path, Text: file.Text}
	err := file.Err
	if err == nil {
		err = p.read(dir)
	}
	if at, placed := errors.AsType[lineError](err); placed {
		return nil, mistakef("%s:%d: %w", file.Path, at.line, at.error)
	} else if err != nil {
		return nil, mistakef("%s: %w", file.Path, err)
	}
	return p, nil
}

func (p *Policy) read(dir string) error {
	if strings.TrimSpace(p.Text) == "" { // as it is for a moment while some editors save
		return errors.New("the file is empty; write a policy in it, or remove it")
	}
	d, err := readDocument(p.Text)
	if err != nil {
		return err
	}
	p.Name, p.Summary, p.prose = cmp.Or(d.title.value, p.Slug), d.summary(), strings.Join(d.prose, "\n")
	if err := cmp.Or(p.readLabels(d), p.readRules(d), p.readExamples(d)); err != nil {
		return err
	}
	settings, err := d.pairs("settings")
	if err != nil {
		return err
	}
	// A built-in check is the one that is named, or else that of a namesake with no check of its own.
	label, source := d.labels[enforcerLabel], d
	p.Program = findProgram(dir, cmp.Or(p.enforcer, p.Slug))
	builtin, isBuiltin := builtinFile(cmp.Or(p.enforcer, p.Slug))
	switch own := d.fences["check"] != nil; {
	case p.Program != "", p.enforcer == "" && (own || !isBuiltin):
	case !isBuiltin:
		return label.errorf("%.60q is neither a file beside this one nor a built-in enforcer", p.enforcer)
	case own:
		return label.errorf("a policy has a built-in enforcer or a check of its own, not both")
	default:
		source, _ = readDocument(builtin.Text) // tests read every built-in file
		defaults, _ := source.pairs("settings")
		if settings, err = override(defaults, settings); err != nil {
			return err
		}
	}
	return p.readChecks(source, settings)
}

func override(defaults, own []pair) ([]pair, error) {
	for _, setting := range own {
		i := slices.IndexFunc(defaults, func(known pair) bool { return known.key == setting.key })
		if i < 0 {
			return nil, setting.errorf("the built-in enforcer has no setting %.40q", setting.key)
		}
		defaults[i] = setting
	}
	return defaults, nil
}

func (p *Policy) readLabels(d *document) (err error) {
	p.Enabled, p.Level, p.Stage, p.Category, p.Version, p.Tags, p.timeout = true, Recommended, PreExec, "custom", "1", []string{}, usualTimeout
	for _, label := range slices.SortedFunc(maps.Values(d.labels), func(a, b pair) int { return a.line - b.line }) {
		word, _, _ := strings.Cut(label.value, " (") // a remark may follow
		word = strings.Trim(word, "`* ")
		switch label.key {
		case CategoryLabel:
			p.Category = cmp.Or(strings.ToLower(word), p.Category)
		case LevelLabel:
			p.Level, err = Pick(word, Levels())
		case StageLabel:
			p.Stage, err = Pick(word, Stages())
		case TagsLabel:
			p.Tags = append(p.Tags, splitList(label.value)...)
		case EnabledLabel:
			p.Enabled = cmdline.Among(strings.ToLower(word), "yes true on")
			if !p.Enabled && !cmdline.Among(strings.ToLower(word), "no false off") {
				err = errors.New("write yes or no")
			}
		case enforcerLabel:
			p.enforcer = word
		case protectsLabel:
			for _, pattern := range splitList(label.value) {
				if !filepath.IsLocal(pattern) {
					err = fmt.Errorf("%.60q is not a path within the project", pattern)
				}
				p.Protects, err = append(p.Protects, strings.TrimSuffix(filepath.ToSlash(filepath.Clean(pattern)), "/**")), cmp.Or(err, vetGlob(pattern))
			}
		case timeoutLabel:
			if p.timeout, _ = time.ParseDuration(strings.ToLower(word)); p.timeout <= 0 || p.timeout > longestTimeout {
				err = errors.New("write a time such as 30s, of at most 10m")
			}
		case versionLabel:
			p.Version = word
		}
		if err != nil {
			return label.errorf("%s: %w", label.key, err)
		}
	}
	return nil
}

func (p *Policy) readRules(d *document) error {
	lines := d.fences["rules"]
	if lines == nil {
		return nil
	}
	var text strings.Builder
	for _, line := range lines {
		key, rest, found := strings.Cut(line.value, ":")
		if found {
			line.value = strings.ToLower(key) + ":" + rest
		}
		text.WriteString(line.value + "\n")
	}
	// Padding gives the library's messages the file's line numbers.
	if err := yaml.Unmarshal([]byte(strings.Repeat("\n", lines[0].line-1)+text.String()), &p.rules); err != nil {
		return lines[0].errorf("the rules are not a list of title, keywords and antiPatterns: %w", err)
	}
	return nil
}

func (p *Policy) readChecks(d *document, settings []pair) error {
	names := map[string]expr.Expr[*operation]{}
	scope := newScope(names)
	define := func(at pair, name string, e expr.Expr[*operation]) error {
		if _, taken := scope.Name(name, ""); taken {
			return at.errorf("the name %s is taken", name)
		}
		names[name] = e
		return nil
	}
	for _, setting := range settings {
		value := expr.Constant[*operation](expr.List, expr.Texts(splitList(setting.value)...))
		if number, err := strconv.ParseFloat(setting.value, 64); err == nil {
			value = expr.Constant[*operation](expr.Number, expr.Value{Number: number})
		}
		if err := define(setting, setting.key, value); err != nil {
			return err
		}
	}
	lines, err := d.pairs("check")
	if err != nil {
		return err
	}
	for _, line := range lines {
		var e expr.Expr[*operation]
		switch name, isLet := strings.CutPrefix(line.key, "let "); {
		case line.key == "say" && p.checks != nil:
			p.checks[len(p.checks)-1].say, err = scope.Template(line.value)
		case line.key == "block":
			e, err = scope.Compile(line.value)
			p.checks = append(p.checks, check{e, func(*operation) string { return p.rule() }})
		case isLet:
			if e, err = scope.Compile(line.value); err == nil {
				if err := define(line, name, remembered(e)); err != nil {
					return err
				}
			}
		default:
			err = errors.New(`a check has "let NAME:", "block:" and, after that, "say:"`)
		}
		if err != nil {
			return lineError{line.line, err}
		}
	}
	return nil
}

// rule is what an objection says when its check has no words of its own.
func (p *Policy) rule() string { return cmp.Or(p.Summary, p.Name) }
