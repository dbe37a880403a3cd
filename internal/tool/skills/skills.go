// Package skills lets a model list and load skills.
package skills

import (
	"context"
	"fmt"
	"path"
	"path/filepath"
	"strings"

	"belay/internal/skill"
	"belay/internal/tool"
)

// Tools returns skill and list_skills. They ask for the catalog only when called.
func Tools(catalog func() *skill.Catalog) []tool.Tool {
	return []tool.Tool{load(catalog), list(catalog)}
}

type loadArgs struct {
	Name string `json:"name"`
	File string `json:"file,omitempty" jsonschema:"a file bundled with the skill, to read in its place"`
}

func load(catalog func() *skill.Catalog) tool.Tool {
	return tool.New("skill", "Load a skill: a playbook of instructions to follow.", 0,
		func(_ context.Context, args loadArgs) (tool.Action, error) {
			s, err := catalog().ForModel().Get(args.Name)
			if err != nil {
				return tool.Action{}, err
			}
			if args.File != "" {
				return readBundled(s, args.File), nil
			}
			return tool.Action{Summary: s.Name, Run: func(context.Context, tool.Call) (tool.Result, error) {
				return tool.Result{Text: s.Instructions(), Pinned: true}, nil
			}}, nil
		})
}

func readBundled(s skill.Skill, file string) tool.Action {
	action := tool.Action{Summary: s.Name + " " + file, Run: func(context.Context, tool.Call) (tool.Result, error) {
		text, err := s.ReadFile(file)
		return tool.Result{Text: text}, err
	}}
	if s.Scope == skill.Project && filepath.IsLocal(file) {
		// The rules about the workspace's paths hold here too.
		action.Effects.Reads = []string{path.Join(path.Dir(s.Path), filepath.ToSlash(file))}
	}
	return action
}

func list(catalog func() *skill.Catalog) tool.Tool {
	return tool.Simple("list_skills", "List the skills (playbooks) with their full descriptions.", 0,
		func(context.Context, tool.Call, struct{}) (tool.Result, error) {
			var text strings.Builder
			for _, s := range catalog().ForModel().Skills {
				fmt.Fprintf(&text, "%s (%s): %s\n", s.Name, s.Scope, s.Summary())
			}
			return tool.Result{Text: text.String()}, nil
		})
}
