// Package expr is the language of policies' checks. It borrows the syntax of
// Go's expressions, has no loops, and finds unknown names and wrong kinds
// before anything runs.
package expr

import (
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"slices"
	"strconv"
	"strings"
)

// An Expr gives a value in an environment of type E.
type Expr[E any] struct {
	Kind Kind
	Eval func(E) Value
	// constant is set when Eval needs no environment.
	constant bool
}

// Constant returns the expression that always gives v.
func Constant[E any](kind Kind, v Value) Expr[E] {
	return Expr[E]{Kind: kind, Eval: func(E) Value { return v }, constant: true}
}

// A Func can be called. A last parameter that is a list takes any number of arguments, as one list.
type Func[E any] struct {
	Params []Kind
	Result Kind
	Call   func(env E, args []Value) Value
	// Vet, if set, examines each constant item of the last parameter when the call is compiled.
	Vet func(item string) error
}

// A Scope says what names mean. A name may have a field, as in args.query.
type Scope[E any] struct {
	Name func(name, field string) (Expr[E], bool)
	Func func(name string) (Func[E], bool)
}

// Compile reads one expression, which may run over several lines.
func (s Scope[E]) Compile(text string) (Expr[E], error) {
	tree, err := parser.ParseExpr(strings.ReplaceAll(text, "\n", " "))
	if list, ok := errors.AsType[scanner.ErrorList](err); ok {
		return Expr[E]{}, fmt.Errorf("%s in %.60q; text goes in \"double quotes\" or `backquotes`", list[0].Msg, text)
	} else if err != nil {
		return Expr[E]{}, err
	}
	return s.compile(tree)
}

// Template reads text in which each {expression} stands for its value.
func (s Scope[E]) Template(text string) (func(E) string, error) {
	before, rest, found := strings.Cut(text, "{")
	if !found {
		return func(E) string { return text }, nil
	}
	inner, after, closed := strings.Cut(rest, "}")
	if !closed {
		return nil, errors.New("a { is not closed")
	}
	e, err := s.Compile(inner)
	if err != nil {
		return nil, err
	}
	tail, err := s.Template(after)
	return func(env E) string { return before + e.Eval(env).show(e.Kind) + tail(env) }, err
}

var errSyntax = errors.New("an expression has only names, texts, numbers, calls and the operators ! && || == != < <= > >= + - *")

func (s Scope[E]) compile(node ast.Expr) (Expr[E], error) {
	switch n := node.(type) {
	case *ast.ParenExpr:
		return s.compile(n.X)
	case *ast.BasicLit:
		return literal[E](n)
	case *ast.Ident:
		return s.name(n, "")
	case *ast.SelectorExpr:
		return s.name(n.X, n.Sel.Name)
	case *ast.IndexExpr:
		if field, err := s.compile(n.Index); err == nil && field.constant {
			return s.name(n.X, field.Eval(*new(E)).show(field.Kind))
		}
	case *ast.CallExpr:
		return s.call(n)
	case *ast.UnaryExpr:
		if x, err := s.compile(n.X); n.Op == token.NOT {
			return Expr[E]{Eval: func(env E) Value { return Bool(!x.Eval(env).True()) }}, err
		}
	case *ast.BinaryExpr:
		x, errX := s.compile(n.X)
		y, errY := s.compile(n.Y)
		if errX != nil {
			return x, errX
		} else if errY != nil {
			return y, errY
		}
		return binary(n.Op, x, y)
	}
	return Expr[E]{}, errSyntax
}

func literal[E any](n *ast.BasicLit) (Expr[E], error) {
	if n.Kind == token.STRING || n.Kind == token.CHAR {
		text, err := strconv.Unquote(n.Value)
		return Constant[E](List, Texts(text)), err
	}
	number, err := strconv.ParseFloat(n.Value, 64)
	return Constant[E](Number, Value{Number: number}), err
}

func (s Scope[E]) name(node ast.Expr, field string) (Expr[E], error) {
	ident, ok := node.(*ast.Ident)
	if !ok {
		return Expr[E]{}, errSyntax
	}
	name := strings.ToLower(ident.Name)
	if name == "true" || name == "false" {
		return Constant[E](Truth, Bool(name == "true")), nil
	}
	e, known := s.Name(name, field)
	if !known {
		return e, fmt.Errorf("%s is no fact or setting, nor a let above this line (see 'belay policy facts')", strings.TrimSuffix(name+"."+field, "."))
	}
	return e, nil
}

func (s Scope[E]) call(n *ast.CallExpr) (Expr[E], error) {
	ident, ok := n.Fun.(*ast.Ident)
	if !ok {
		return Expr[E]{}, errSyntax
	}
	f, known := s.Func(strings.ToLower(ident.Name))
	if !known {
		return Expr[E]{}, fmt.Errorf("there is no function %s (see 'belay policy facts')", ident.Name)
	}
	if len(n.Args) < len(f.Params) {
		return Expr[E]{}, fmt.Errorf("%s takes at least %d arguments", ident.Name, len(f.Params))
	}
	args, last := make([]Expr[E], len(n.Args)), len(f.Params)-1
	for i, node := range n.Args {
		var err error
		if args[i], err = s.compile(node); err != nil {
			return Expr[E]{}, err
		}
		if want := f.Params[min(i, last)]; args[i].Kind != want {
			return Expr[E]{}, fmt.Errorf("argument %d of %s must be %s, not %s", i+1, ident.Name, want, args[i].Kind)
		}
		if i >= last && args[i].constant && f.Vet != nil {
			for _, item := range args[i].Eval(*new(E)).Items {
				if err := f.Vet(item); err != nil {
					return Expr[E]{}, err
				}
			}
		}
	}
	return Expr[E]{Kind: f.Result, Eval: func(env E) Value {
		values := make([]Value, len(f.Params))
		for i, arg := range args {
			if v := arg.Eval(env); i <= last {
				values[i] = v
			} else {
				values[last].Items = slices.Concat(values[last].Items, v.Items)
			}
		}
		return f.Call(env, values)
	}}, nil
}

func binary[E any](op token.Token, x, y Expr[E]) (Expr[E], error) {
	switch op {
	case token.LAND:
		return Expr[E]{Eval: func(env E) Value { return Bool(x.Eval(env).True() && y.Eval(env).True()) }}, nil
	case token.LOR:
		return Expr[E]{Eval: func(env E) Value { return Bool(x.Eval(env).True() || y.Eval(env).True()) }}, nil
	}
	kind, apply := operator(op, x.Kind)
	if apply == nil || x.Kind != y.Kind {
		return Expr[E]{}, fmt.Errorf("%s cannot stand between %s and %s", op, x.Kind, y.Kind)
	}
	return Expr[E]{Kind: kind, Eval: func(env E) Value { return apply(x.Eval(env), y.Eval(env)) }}, nil
}

// operator returns what op does to two values of a kind, or nil.
func operator(op token.Token, of Kind) (Kind, func(x, y Value) Value) {
	switch {
	case op == token.EQL || op == token.NEQ:
		return Truth, func(x, y Value) Value { return Bool(x.equals(y) == (op == token.EQL)) }
	case of == List && op == token.ADD:
		return List, func(x, y Value) Value { return Texts(slices.Concat(x.Items, y.Items)...) }
	case of == List && op == token.SUB:
		return List, Value.without
	case of != Number:
		return of, nil
	}
	switch op {
	case token.LSS:
		return Truth, func(x, y Value) Value { return Bool(x.Number < y.Number) }
	case token.LEQ:
		return Truth, func(x, y Value) Value { return Bool(x.Number <= y.Number) }
	case token.GTR:
		return Truth, func(x, y Value) Value { return Bool(x.Number > y.Number) }
	case token.GEQ:
		return Truth, func(x, y Value) Value { return Bool(x.Number >= y.Number) }
	case token.ADD:
		return Number, func(x, y Value) Value { return Value{Number: x.Number + y.Number} }
	case token.SUB:
		return Number, func(x, y Value) Value { return Value{Number: x.Number - y.Number} }
	case token.MUL:
		return Number, func(x, y Value) Value { return Value{Number: x.Number * y.Number} }
	}
	return of, nil
}
