package cmdline

import (
	"fmt"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"belay/internal/disk"
)

// Limits far above any command that a person or a model writes.
const (
	longestText = 256 << 10
	mostWords   = 50_000
	mostCalls   = 2000
	deepest     = 16
)

// Parse reads Bash text that would run in the absolute folder dir, for a user
// with this home folder. Either folder is "" when unknown.
func Parse(text, dir, home string) (Script, error) {
	r := &reader{script: &Script{}, home: home, budget: &budget{}}
	file := r.read(text, scope{dir: dir})
	if r.budget.err != nil {
		return Script{}, r.budget.err
	}
	for _, stmt := range file.Stmts {
		if !r.plain(stmt) {
			r.script.Plain = nil
			break
		}
	}
	return *r.script, nil
}

// A reader walks one text. Text within it, as after sh -c, gets a reader of its own.
type reader struct {
	script *Script
	budget *budget
	home   string
	text   string
	// values holds the variables that are set once, for certain, to a known word.
	values map[string]string
}

type budget struct {
	words, depth int
	err          error
}

// A scope is what is known at one point of the text.
type scope struct {
	dir     string
	altered bool
	// maybe is set in what may run any number of times, or never.
	maybe bool
	// downloading is set after a download earlier in the pipeline.
	downloading bool
	function    string
	forked      bool
}

func (r reader) read(text string, at scope) *syntax.File {
	r.text, r.values = text, map[string]string{}
	if len(text) > longestText {
		r.budget.err = fmt.Errorf("it is longer than %d KB", longestText>>10)
		return nil
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(text), "")
	if err != nil {
		r.budget.err = err
		return nil
	}
	r.list(file.Stmts, &at)
	return file
}

func (r *reader) list(stmts []*syntax.Stmt, at *scope) {
	for _, stmt := range stmts {
		before := at.dir
		r.stmt(stmt, at)
		if at.dir != before && !disk.IsFolder(at.dir) {
			at.dir = "" // the next command runs even if this one's cd failed
		}
	}
}

func (r *reader) stmt(stmt *syntax.Stmt, at *scope) {
	if stmt.Background {
		at, r.script.Detaches = at.fork(), true
	}
	for _, redirect := range stmt.Redirs {
		r.redirect(redirect, at)
	}
	switch command := stmt.Cmd.(type) {
	case nil:
	case *syntax.CallExpr:
		r.simple(command, stmt.Redirs, at)
	case *syntax.BinaryCmd:
		r.binary(command, at)
	case *syntax.Block:
		r.list(command.Stmts, at)
	case *syntax.Subshell:
		r.list(command.Stmts, at.fork())
	case *syntax.DeclClause:
		r.assign(command.Args, at)
		at.altered = at.altered || altersPrograms(command.Args)
	case *syntax.FuncDecl:
		r.perhaps(at, func(inner *scope) {
			if command.Name != nil {
				inner.function, inner.forked = command.Name.Value, false
			}
			r.stmt(command.Body, inner)
		})
	default:
		r.perhaps(at, func(inner *scope) { r.within(command, inner) })
	}
}

// fork returns the scope of a subshell, whose changes do not last.
func (s scope) fork() *scope {
	s.maybe, s.forked = true, true
	return &s
}

// perhaps reads a part that may not run, after which a change of folder is unknown.
func (r *reader) perhaps(at *scope, read func(*scope)) {
	inner := *at
	inner.maybe = true
	read(&inner)
	at.altered = inner.altered
	if inner.dir != at.dir {
		at.dir = ""
	}
}

// within reads the commands anywhere below a node.
func (r *reader) within(node syntax.Node, at *scope) {
	syntax.Walk(node, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.Stmt:
			r.list([]*syntax.Stmt{node}, at)
		case *syntax.CmdSubst:
			r.list(node.Stmts, at.fork())
		case *syntax.ProcSubst:
			r.list(node.Stmts, at.fork())
		default:
			return true
		}
		return false
	})
}

func (r *reader) binary(command *syntax.BinaryCmd, at *scope) {
	switch command.Op {
	case syntax.AndStmt:
		r.stmt(command.X, at)
		maybe := at.maybe
		at.maybe = true
		r.stmt(command.Y, at)
		at.maybe = maybe
	case syntax.OrStmt:
		before := at.dir
		r.stmt(command.X, at)
		otherwise := *at
		otherwise.dir = before
		r.perhaps(&otherwise, func(inner *scope) { r.stmt(command.Y, inner) })
		at.altered = otherwise.altered
		if otherwise.dir != before {
			at.dir = ""
		}
	default:
		first := len(r.script.Calls)
		r.stmt(command.X, at.fork())
		next := at.fork()
		next.downloading = at.downloading || r.downloadsFrom(first)
		r.stmt(command.Y, next)
	}
}

// downloadsFrom reports whether any call from this index on fetches from the network.
func (r *reader) downloadsFrom(first int) bool {
	return slices.ContainsFunc(r.script.Calls[first:], func(c Call) bool { return Among(c.Name(), "curl wget fetch") })
}

func (r *reader) redirect(redirect *syntax.Redirect, at *scope) {
	r.within(redirect.Word, at)
	if redirect.Hdoc != nil {
		r.within(redirect.Hdoc, at)
	}
	switch redirect.Op {
	case syntax.Hdoc, syntax.DashHdoc, syntax.WordHdoc, syntax.DplIn:
		return
	case syntax.DplOut:
		if fd := redirect.Word.Lit(); fd != "" && strings.Trim(fd, "0123456789-") == "" {
			return
		}
	}
	for _, file := range r.words([]*syntax.Word{redirect.Word}, at) {
		r.script.Redirects = append(r.script.Redirects, Redirect{file, at.dir, redirect.Op != syntax.RdrIn})
	}
}

func (r *reader) simple(command *syntax.CallExpr, redirects []*syntax.Redirect, at *scope) {
	first := len(r.script.Calls)
	if len(command.Args) == 0 {
		r.assign(command.Assigns, at)
		at.altered = at.altered || altersPrograms(command.Assigns)
		return
	}
	r.within(command, at)
	call := Call{Words: r.words(command.Args, at), Dir: at.dir, Altered: at.altered || altersPrograms(command.Assigns)}
	if len(call.Words) == 0 {
		return
	}
	r.script.Recursive = r.script.Recursive || at.forked && at.function != "" && call.Arg(0) == at.function
	r.call(call, input{redirects, at.downloading, r.downloadsFrom(first)}, at)
}

// plain adds the commands of a statement to Plain, and reports whether that was all of it.
func (r *reader) plain(stmt *syntax.Stmt) bool {
	if stmt.Background || stmt.Coprocess || stmt.Negated || slices.ContainsFunc(stmt.Redirs, func(to *syntax.Redirect) bool {
		return to.Op != syntax.DplOut || to.Word.Lit() != "1"
	}) {
		return false
	}
	switch command := stmt.Cmd.(type) {
	case *syntax.BinaryCmd:
		return (command.Op == syntax.AndStmt || command.Op == syntax.OrStmt) && r.plain(command.X) && r.plain(command.Y)
	case *syntax.CallExpr:
		var argv []string
		for _, arg := range command.Args {
			text, ok := literal(arg)
			if !ok {
				return false
			}
			argv = append(argv, text)
		}
		r.script.Plain = append(r.script.Plain, argv)
		return len(command.Assigns) == 0
	}
	return false
}
