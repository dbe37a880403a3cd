package recall

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"path/filepath"

	"belay/internal/memory"
	"belay/internal/tool"
	"belay/internal/workspace"
)

type writeArgs struct {
	Name        string      `json:"name" jsonschema:"a short slug; the same one replaces a memory"`
	Description string      `json:"description" jsonschema:"the fact in one line"`
	Body        string      `json:"body,omitempty" jsonschema:"detail and reason; [[name]] links to a memory"`
	Type        memory.Type `json:"type,omitempty" jsonschema:"user, feedback, project (default) or reference"`
	Scope       string      `json:"scope,omitempty" jsonschema:"private (default); only if the user asks, project (shared in the repository) or personal (all projects)"`
	Scene       string      `json:"scene,omitempty" jsonschema:"the strand of work"`
	Files       []string    `json:"files,omitempty"`
	Relations   []string    `json:"relations,omitempty" jsonschema:"each as: subject -> verb -> object"`
}

func (o Options) write() tool.Tool {
	return tool.New("memory_write", "Remember one lasting fact for later sessions: save it to memory.", tool.Write, func(ctx context.Context, args writeArgs) (tool.Action, error) {
		scope, err := memory.ParseScope(args.Scope)
		if err != nil {
			return tool.Action{}, err
		}
		m := memory.Memory{
			Name: memory.Slug(args.Name), Scope: cmp.Or(scope, memory.Private), Type: args.Type, Description: args.Description, Body: args.Body,
			Scene: args.Scene, Files: args.Files, Relations: args.Relations,
		}
		if m.Scope == memory.Personal && o.Writer != Attended || m.Scope == memory.Project && o.Writer == Child {
			m.Scope, m.Proposed = memory.Private, m.Scope
		}
		return o.save(ctx, m)
	})
}

func (o Options) taskUpdate() tool.Tool {
	return tool.New("memory_task_update", "Save in memory how far a task has come, for later sessions.", tool.Write, func(ctx context.Context, state memory.TaskState) (tool.Action, error) {
		m, err := state.Memory()
		if err != nil {
			return tool.Action{}, err
		}
		return o.save(ctx, m)
	})
}

type handoverArgs struct {
	Note string `json:"note" jsonschema:"replaces the last one; empty withdraws it"`
}

func (o Options) handover() tool.Tool {
	return tool.New("memory_handover", "Leave a handover note in memory for the next session.", tool.Write, func(ctx context.Context, args handoverArgs) (tool.Action, error) {
		return o.save(ctx, memory.HandoverNote(args.Note))
	})
}

func (o Options) save(ctx context.Context, m memory.Memory) (tool.Action, error) {
	m, err := m.Checked()
	if err != nil {
		return tool.Action{}, err
	}
	old, err := memory.Get(ctx, o.Store, m.ID())
	if err != nil && !errors.Is(err, memory.ErrInvalid) {
		return tool.Action{}, err
	}
	m.Path = old.Path
	action := o.change(m, old, m)
	action.Run = func(ctx context.Context, _ tool.Call) (tool.Result, error) {
		switch _, err := o.Store.Write(ctx, m); {
		case err != nil:
			return tool.Result{}, err
		case m.IsCandidate():
			return tool.Textf("Saved %s. It is recalled in this project, and the user can make it permanent with 'belay memory review'.", m.ID()), nil
		}
		return tool.Textf("Saved %s.", m.ID()), nil
	}
	return action, nil
}

func (o Options) delete() tool.Tool {
	return tool.New("memory_delete", "Archive a memory that is wrong or obsolete.", tool.Write, func(ctx context.Context, args nameArgs) (tool.Action, error) {
		m, err := memory.Get(ctx, o.Store, args.Name)
		if err != nil {
			return tool.Action{}, err
		}
		if m.Scope != memory.Private && o.Writer == Child {
			return tool.Action{}, fmt.Errorf("%s is permanent; say in your answer why it should go", m.ID())
		}
		action := o.change(m, m, memory.Memory{})
		action.Run = func(ctx context.Context, _ tool.Call) (tool.Result, error) {
			if _, err := o.Store.Forget(ctx, m.ID()); err != nil {
				return tool.Result{}, err
			}
			return tool.Textf("Archived %s.", m.ID()), nil
		}
		return action, nil
	})
}

// change says what turning m from before into after would do. A person approves
// each change to a permanent memory. With nobody there, leave to edit the
// repository covers the project's memories, and nothing covers the personal ones.
func (o Options) change(m, before, after memory.Memory) tool.Action {
	action := tool.Action{Summary: m.ID(), Effects: tool.Effects{Needs: tool.Write}, Preview: func() string {
		return workspace.Diff(m.ID(), fileOf(before), fileOf(after))
	}}
	if m.Scope == memory.Personal || m.Scope == memory.Project && o.Writer == Attended {
		action.Effects.Confirm = fmt.Sprintf("The memory %s is permanent, so a change to it needs the user's approval.", m.ID())
	}
	if m.Scope == memory.Project && o.InWorkspace {
		file := filepath.Base(cmp.Or(m.Path, m.Name+".md"))
		action.Effects.Writes = []string{path.Join(memory.ProjectDir, file), path.Join(memory.ProjectDir, memory.ContentsFile)}
	}
	return action
}

func fileOf(m memory.Memory) []byte {
	if m.Name == "" {
		return nil
	}
	text, _ := m.File() // the write reports one that is too large
	return []byte(text)
}
