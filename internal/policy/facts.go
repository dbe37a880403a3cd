package policy

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"belay/internal/disk"
	"belay/internal/policy/expr"
)

// A fact is a name that a check can use. It is looked up only when one does.
type fact struct {
	kind expr.Kind
	// worldly is set when it takes more than the operation to know it. An example gives those.
	worldly bool
	help    string
	find    func(*operation) expr.Value
}

func texts(help string, find func(*operation) []string) fact {
	return fact{kind: expr.List, help: help, find: func(o *operation) expr.Value { return expr.Texts(find(o)...) }}
}

func text(help string, find func(*operation) string) fact {
	return texts(help, func(o *operation) []string { return []string{find(o)} })
}

func truth(help string, find func(*operation) bool) fact {
	return fact{kind: expr.Truth, help: help, find: func(o *operation) expr.Value { return expr.Bool(find(o)) }}
}

func worldly(f fact) fact {
	f.worldly = true
	return f
}

var facts = sync.OnceValue(func() map[string]fact {
	return map[string]fact{
		"operation": text("its name, such as Edit, Write or Bash", func(o *operation) string { return o.Name }),
		"tool":      text("the tool's own name", func(o *operation) string { return o.Tool }),
		"text":      texts("every text among the arguments", (*operation).texts),
		"command": text("the shell text", func(o *operation) string {
			if o.Name != "Bash" {
				return ""
			}
			return o.arg("command")
		}),
		"path": text("the file, from the top of its worktree; absolute if it is outside", func(o *operation) string {
			path, _ := o.path()
			return path
		}),
		"created":   truth("the file is new", func(o *operation) bool { return o.created }),
		"ignored":   worldly(truth("the file is outside the project, or git ignores it", (*operation).ignored)),
		"mentioned": worldly(texts("the files and folders that the arguments name and that exist", (*operation).mentioned)),

		"repository": worldly(truth("the project is in git", func(o *operation) bool { return o.tree().repo.Root != "" })),
		"worktree":   worldly(truth("it takes place in a linked worktree", func(o *operation) bool { return o.tree().repo.Linked() })),
		"branch":     worldly(text("the current branch", func(o *operation) string { return o.tree().repo.Branch() })),
		"uncommitted": worldly(texts("the paths that differ from HEAD, untracked ones too", func(o *operation) []string {
			paths, err := o.tree().uncommitted()
			o.fail(err)
			return paths
		})),
		"diff":     worldly(texts("the paths changed since the default branch, or that a git merge brings in", (*operation).diff)),
		"breaking": worldly(texts("the breaking changes that belay schema-diff finds, as path:line: what", (*operation).breaking)),

		"read":    texts("the paths that the session has read", func(o *operation) []string { return o.pathsOf("read") }),
		"changed": texts("the paths that the session has changed", func(o *operation) []string { return o.pathsOf("edit") }),

		"tasks":        worldly(texts("the tasks in progress that the agent or its worktree holds", (*operation).tasks)),
		"reserved":     worldly(texts("others' reservations that overlap the file, or else what is mentioned", (*operation).reserved)),
		"delivering":   truth("the call is a step of belay deliver", func(o *operation) bool { return o.Delivering }),
		"kube_context": texts("the context of each kubectl and helm command, or unknown", (*operation).kubeContexts),
	}
})

// newScope returns the meaning of names in a policy that defines these of its own.
func newScope(own map[string]expr.Expr[*operation]) expr.Scope[*operation] {
	return expr.Scope[*operation]{
		Func: func(name string) (expr.Func[*operation], bool) {
			f, known := functions()[name]
			return f.Func, known
		},
		Name: func(name, field string) (expr.Expr[*operation], bool) {
			if field != "" {
				return expr.Expr[*operation]{Kind: expr.List, Eval: func(o *operation) expr.Value {
					return expr.Texts(leaves(gjson.GetBytes(o.Input, field))...)
				}}, name == "args"
			}
			if f, known := facts()[name]; known {
				return expr.Expr[*operation]{Kind: f.kind, Eval: func(o *operation) expr.Value {
					if value, given := o.given[name]; given || o.given != nil && f.worldly {
						return value
					}
					return o.once(memoKey{fact: name}, f.find)
				}}, true
			}
			e, known := own[name]
			return e, known
		},
	}
}

// A Term is a fact or a function, for people.
type Term struct {
	Name string `json:"name"`
	Kind string `json:"kind"`
	Help string `json:"help"`
}

// Terms lists all that a check can use.
func Terms() []Term {
	terms := []Term{{"args.NAME", expr.List.String(), "an argument; empty if it is missing, null or false"}}
	for _, name := range slices.Sorted(maps.Keys(facts())) {
		terms = append(terms, Term{name, facts()[name].kind.String(), facts()[name].help})
	}
	for _, name := range slices.Sorted(maps.Keys(functions())) {
		f := functions()[name]
		terms = append(terms, Term{name + "(" + f.params + ")", f.Result.String(), f.help})
	}
	return terms
}

// leaves returns the texts, numbers and trues in a JSON value.
func leaves(value gjson.Result) (found []string) {
	switch value.Type {
	case gjson.Null, gjson.False:
	case gjson.JSON:
		for _, member := range value.ForEach {
			found = append(found, leaves(member)...)
		}
	default:
		found = []string{value.String()}
	}
	return found
}

func (o *operation) texts() []string { return leaves(gjson.ParseBytes(o.Input)) }

// pathWords returns the words among the arguments that look like paths in the project.
func (o *operation) pathWords() (paths []string) {
	const most = 200
	for word := range strings.FieldsFuncSeq(strings.Join(o.texts(), " "), func(r rune) bool { return !isWordRune(r) && !strings.ContainsRune("./-@+", r) }) {
		word = strings.TrimRight(word, ".")
		if !strings.ContainsAny(word, "./") {
			continue
		} else if !filepath.IsAbs(word) {
			word = filepath.Join(o.Root, word)
		}
		if path, inside := disk.Within(o.Root, word); inside && path != "." && len(paths) < most {
			paths = append(paths, path)
		}
	}
	return paths
}

func (o *operation) mentioned() []string {
	return slices.DeleteFunc(o.pathWords(), func(path string) bool {
		_, err := os.Lstat(filepath.Join(o.Root, path))
		return err != nil
	})
}

func (o *operation) tasks() (ids []string) {
	held, err := o.Board.Held(o.ctx, o.Actor)
	o.fail(err)
	for _, task := range held {
		ids = append(ids, strconv.Itoa(task.ID))
	}
	return ids
}

func (o *operation) reserved() (found []string) {
	var paths []string
	if path, inside := o.path(); inside {
		paths = []string{path}
	} else if o.file == "" {
		paths = o.pathWords()
	}
	if paths == nil {
		return nil
	}
	others, err := o.Board.Overlapping(o.ctx, o.Actor, paths...)
	o.fail(err)
	for _, r := range others {
		found = append(found, r.String())
	}
	return found
}
