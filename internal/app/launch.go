package app

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"belay/internal/config"
	"belay/internal/route"
	"belay/internal/route/launch"
)

const llamaProgram = "llama-server"

// HasLlama reports whether llama-server is installed.
func (h Host) HasLlama() bool {
	_, err := h.Env.LookPath(llamaProgram)
	return err == nil
}

// models returns the router's settings, with the setting gguf spelt out as a model that has a launch command.
func (h Host) models(settings *config.Loaded) config.Models {
	s := settings.Models
	if s.GGUF == "" {
		return s
	}
	const usualWindow = 32768
	alias := strings.TrimSuffix(filepath.Base(s.GGUF), filepath.Ext(s.GGUF))
	name := "llamacpp/" + alias
	profile := s.PerModel[name]
	if profile.Launch == nil {
		window := fmt.Sprint(cmp.Or(s.ContextTokens, profile.ContextTokens, usualWindow))
		profile.Launch = []string{
			llamaProgram, "--model", h.Typed(s.GGUF), "--alias", alias, "--host", "127.0.0.1", "--port", route.PortWord, "--ctx-size", window, "--jinja",
		}
	}
	s.PerModel = map[string]config.ModelSettings{}
	maps.Copy(s.PerModel, settings.PerModel)
	s.PerModel[name] = profile
	flagged := func(key string) bool { return settings.Origin(key).Layer == config.FromFlag }
	if s.Model+s.Provider+s.BaseURL == "" || flagged("gguf") && !flagged("model") {
		s.Model, s.Provider, s.BaseURL = name, "", ""
	}
	return s
}

// launcher returns the Launch of [route.Options]. The workspace, if there is one, cannot supply the program.
func (h Host) launcher(sources config.Sources) func(context.Context, route.Launch) (route.Launched, error) {
	return func(ctx context.Context, command route.Launch) (route.Launched, error) {
		place := launch.Place{Dir: sources.Home, Log: filepath.Join(sources.Home, "model-servers", projectKey(command.Model)+".log")}
		if sources.Workspace != "" {
			place.Untrusted = []string{sources.Workspace}
		}
		command.Argv = slices.Clone(command.Argv)
		for i, word := range command.Argv {
			if strings.HasPrefix(word, "~/") {
				command.Argv[i] = h.Typed(word)
			}
		}
		return h.ModelServers.Start(ctx, command, place)
	}
}
