package acp

import (
	"cmp"
	"context"
	"slices"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"belay/internal/app"
	"belay/internal/gate"
)

// A setting is a choice that the editor shows as a menu. It lasts for the session.
type setting struct {
	id, name string
	category sdk.SessionConfigOptionCategory
	current  string
	values   []string
	set      func(value string) error
}

func (t *thread) settings(ctx context.Context) []setting {
	a := t.agent
	info, _ := a.ModelInfo(ctx) // the thread would not have started without a model
	var models []string
	for _, m := range t.models {
		models = append(models, m.Name())
	}
	return []setting{
		{"mode", "Mode", sdk.SessionConfigOptionCategoryMode, string(a.Gate.Mode()), words(gate.Modes()), func(mode string) error {
			return a.Gate.SetMode(gate.Mode(mode))
		}},
		{"model", "Model", sdk.SessionConfigOptionCategoryModel, info.Name(), models, func(name string) error { return a.SetModel(ctx, name) }},
		{"effort", "Effort", sdk.SessionConfigOptionCategoryThoughtLevel, cmp.Or(a.Effort(), "default"), app.Efforts(), func(level string) error {
			a.SetEffort(strings.TrimPrefix(level, "default"))
			return nil
		}},
		{"permissions", "Permissions", "_permissions", cmp.Or(string(a.Gate.Profile()), "asks first"), words(gate.Profiles()), func(profile string) error {
			return a.Gate.SetProfile(gate.Profile(profile))
		}},
	}
}

func words[T ~string](values []T) (texts []string) {
	for _, value := range values {
		texts = append(texts, string(value))
	}
	return texts
}

func (t *thread) configOptions(ctx context.Context) (options []sdk.SessionConfigOption) {
	for _, s := range t.settings(ctx) {
		if !slices.Contains(s.values, s.current) {
			s.values = slices.Insert(s.values, 0, s.current)
		}
		var values sdk.SessionConfigSelectOptionsUngrouped
		for _, value := range s.values {
			values = append(values, sdk.SessionConfigSelectOption{Name: value, Value: sdk.SessionConfigValueId(value)})
		}
		options = append(options, sdk.SessionConfigOption{Select: &sdk.SessionConfigOptionSelect{
			Type: "select", Id: sdk.SessionConfigId(s.id), Name: s.name, Category: &s.category,
			CurrentValue: sdk.SessionConfigValueId(s.current), Options: sdk.SessionConfigSelectOptions{Ungrouped: &values},
		}})
	}
	return options
}

func (t *thread) modes() *sdk.SessionModeState {
	state := &sdk.SessionModeState{CurrentModeId: sdk.SessionModeId(t.agent.Gate.Mode())}
	for _, mode := range gate.Modes() {
		state.AvailableModes = append(state.AvailableModes, sdk.SessionMode{Id: sdk.SessionModeId(mode), Name: string(mode)})
	}
	return state
}

// reportSettings keeps both of the protocol's ways to show a mode in step.
func (t *thread) reportSettings(ctx context.Context) {
	t.feed.send(
		sdk.SessionUpdate{CurrentModeUpdate: &sdk.SessionCurrentModeUpdate{CurrentModeId: sdk.SessionModeId(t.agent.Gate.Mode())}},
		sdk.SessionUpdate{ConfigOptionUpdate: &sdk.SessionConfigOptionUpdate{ConfigOptions: t.configOptions(ctx)}},
	)
}

func (s *server) SetSessionMode(ctx context.Context, request sdk.SetSessionModeRequest) (sdk.SetSessionModeResponse, error) {
	_, err := s.set(ctx, request.SessionId, "mode", string(request.ModeId))
	return sdk.SetSessionModeResponse{}, refusal(err)
}

func (s *server) SetSessionConfigOption(ctx context.Context, request sdk.SetSessionConfigOptionRequest) (response sdk.SetSessionConfigOptionResponse, err error) {
	choice := request.ValueId
	if choice == nil {
		return response, refusal(app.Usagef("belay has no setting that is true or false"))
	}
	response.ConfigOptions, err = s.set(ctx, choice.SessionId, string(choice.ConfigId), string(choice.Value))
	return response, refusal(err)
}

func (s *server) set(ctx context.Context, id sdk.SessionId, name, value string) ([]sdk.SessionConfigOption, error) {
	t, err := s.thread(id)
	if err != nil {
		return nil, err
	}
	settings := t.settings(ctx)
	switch i := slices.IndexFunc(settings, func(s setting) bool { return s.id == name }); {
	case i < 0:
		return nil, app.Usagef("there is no setting %.40q", name)
	case value == settings[i].current:
	case !slices.Contains(settings[i].values, value):
		return nil, app.Usagef("there is no %s %.40q; use one of %.200s", name, value, strings.Join(settings[i].values, ", "))
	default:
		if err := settings[i].set(value); err != nil {
			return nil, err
		}
		t.reportSettings(ctx)
	}
	return t.configOptions(ctx), nil
}
