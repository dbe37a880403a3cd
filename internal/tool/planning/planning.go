// Package planning has the tools with which a model keeps a plan and asks the user.
package planning

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"belay/internal/event"
	"belay/internal/session"
	"belay/internal/tool"
)

// Tools returns todo_write, todo_read and ask_user. ask is nil when nobody can answer.
func Tools(s *session.Session, ask session.Asker) []tool.Tool {
	return []tool.Tool{
		tool.New("todo_write", "Replace your todo list, for work of several steps. The user sees it.", 0, todoWriter(s)),
		tool.Simple("todo_read", "Show your todo list.", 0, func(context.Context, tool.Call, struct{}) (tool.Result, error) {
			if todos, _ := session.Latest[event.Todos](s); len(todos.Items) > 0 {
				return tool.Result{Text: todos.String()}, nil
			}
			return tool.Textf("The list is empty."), nil
		}),
		tool.New("ask_user", "Ask the user one question, with choices if there are some.", 0, questioner(ask)),
	}
}

type todoArgs struct {
	Todos []event.Todo `json:"todos"`
}

func todoWriter(s *session.Session) func(context.Context, todoArgs) (tool.Action, error) {
	return func(_ context.Context, args todoArgs) (tool.Action, error) {
		open := 0
		for i, todo := range args.Todos {
			if strings.TrimSpace(todo.Content) == "" || !slices.Contains([]string{event.TodoPending, event.TodoInProgress, event.TodoCompleted}, todo.Status) {
				return tool.Action{}, fmt.Errorf("item %d needs a content, and a status of pending, in_progress or completed", i+1)
			}
			if todo.Status != event.TodoCompleted {
				open++
			}
		}
		return tool.Action{Effects: tool.Effects{Alone: true}, Run: func(context.Context, tool.Call) (tool.Result, error) {
			_, err := s.Record(event.Todos{Items: args.Todos})
			return tool.Textf("Saved: %d of %d open.", open, len(args.Todos)), err
		}}, nil
	}
}

type askArgs struct {
	Question string   `json:"question"`
	Choices  []string `json:"choices,omitempty"`
}

func questioner(ask session.Asker) func(context.Context, askArgs) (tool.Action, error) {
	return func(_ context.Context, args askArgs) (tool.Action, error) {
		if ask == nil {
			return tool.Action{}, errors.New("nobody can answer in this run. Take the safest reasonable choice and say which you took")
		}
		return tool.Action{Summary: args.Question, Effects: tool.Effects{Alone: true}, Run: func(ctx context.Context, _ tool.Call) (tool.Result, error) {
			answer, err := ask(ctx, event.Question{Text: args.Question, Choices: args.Choices})
			if err != nil {
				return tool.Result{}, err
			}
			if answer.Text == "" {
				return tool.Textf("The user gave no answer."), nil
			}
			// The question is repeated so that the answer still makes sense after compaction.
			return tool.Result{Text: "Asked: " + args.Question + "\nThe user answered: " + answer.Text, Pinned: true}, nil
		}}, nil
	}
}
