package route

import (
	"cmp"
	"context"
	"sync"
	"sync/atomic"

	"belay/internal/config"
	"belay/internal/model"
	"belay/internal/model/anthropic"
	"belay/internal/model/chat"
	"belay/internal/model/echo"
	"belay/internal/model/handoff"
	"belay/internal/model/responses"
	"belay/internal/model/textcalls"
)

// The windows that are assumed when nobody says.
const (
	assumedWindow      = 128_000
	assumedLocalWindow = 32_768
)

// A member is one model of a chain, with what requests have taught about it.
type member struct {
	target
	settings   config.ModelSettings
	catalogued bool
	wire       model.Model
	price      *model.Price
	pacer      pacer
	// asking lets one caller at a time put the question of the window.
	asking sync.Mutex
	// introduced is set once the user was told of a model that was discovered.
	introduced atomic.Bool

	mu sync.Mutex
	// info.Window is 0 while it is unknown.
	info model.Info
	// asked is set while another question about the window would be in vain.
	asked     bool
	answered  bool
	warnedCut bool
	textTools bool
	images    refusals
	reasoning refusals
}

// member returns the one member for a target. It starts the model's own server, or
// asks the provider's for whatever the target leaves open: the port, and the model.
func (r *Router) member(ctx context.Context, t target) (_ *member, err error) {
	if t.model == "" {
		t.model, err = r.offered.get(t.provider.name, func() (string, error) { return t.provider.running(ctx).firstModel(ctx) })
	} else if r.launches(t) {
		t.provider, err = r.launch(ctx, t)
	}
	if err != nil {
		return nil, err
	}
	return r.members.get(t.String(), func() (*member, error) {
		return r.newMember(ctx, target{t.provider.running(ctx), t.model}), nil
	})
}

// complete fills in what a target leaves open, and starts no server.
func (r *Router) complete(ctx context.Context, t target) (target, error) {
	if r.launches(t) {
		return t, nil
	}
	m, err := r.member(ctx, t)
	if err != nil {
		return t, err
	}
	return m.target, nil
}

func (r *Router) newMember(ctx context.Context, t target) *member {
	m := &member{target: t, settings: r.settingsFor(t), asked: t.provider.name == Echo}
	m.info, m.catalogued = r.describe(t)
	m.info.Window = positiveOr(r.givenWindow(t), m.info.Window)
	m.wire, m.price, m.textTools = t.provider.connect(m.info, requestFields(m.settings)), m.info.Price, m.settings.TextTools || t.provider.dropsTools(ctx, t.model)
	m.info.BindsPrefix = m.wire.Info(ctx).BindsPrefix
	return m
}

// givenWindow returns the top-level window setting if it is about t. That is
// so for the default model, and for every model of the default provider unless
// that is hosted or the model has a window of its own.
func (r *Router) givenWindow(t target) int {
	s, p := r.opts.Settings, t.provider
	usual := cmp.Or(r.configured(), p.name) == p.name
	isDefault := s.Model == t.String() || s.Model == t.model || usual && s.Model == "" && t.model == p.medium
	if isDefault || usual && !p.hosted() && r.settingsFor(t).ContextTokens == 0 {
		return s.ContextTokens
	}
	return 0
}

func (p *provider) firstModel(ctx context.Context) (string, error) {
	models, err := p.list(ctx)
	switch {
	case ctx.Err() != nil:
		return "", context.Cause(ctx)
	case err != nil:
		return "", setupErrorf("no model is named, and %v: check the server, or name a model with --model or BELAY_MODEL", err)
	case len(models) == 0:
		return "", setupErrorf("%s offers no model: load one there, or name one with --model or BELAY_MODEL", p.where())
	}
	return models[0].ID, nil
}

func (p *provider) connect(info model.Info, fields []byte) model.Model {
	if p.wire == wireEcho {
		return echo.New()
	}
	endpoint := model.Endpoint{Info: info, BaseURL: p.url.String(), APIKey: p.key.value, Headers: p.headers, Client: p.client, Fields: fields}
	switch p.wire {
	case wireAnthropic:
		return anthropic.New(endpoint)
	case wireResponses:
		return responses.New(endpoint)
	}
	return chat.New(endpoint)
}

// describe returns the member's Info, after asking its server for a window
// that nobody else knows.
func (m *member) describe(ctx context.Context) model.Info {
	m.asking.Lock()
	defer m.asking.Unlock()
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.info.Window == 0 && !m.asked {
		m.mu.Unlock()
		window := m.provider.askWindow(ctx, m.model)
		m.mu.Lock()
		m.info.Window, m.asked = cmp.Or(m.info.Window, max(window, 0)), ctx.Err() == nil
	}
	info := m.info
	if info.Window == 0 {
		info.Window = assumedWindow
		if m.provider.local() {
			info.Window = assumedLocalWindow
		}
	}
	return info
}

// correctWindow records the window that a server named in a refusal.
func (m *member) correctWindow(window int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.info.Window = positiveOr(window, m.info.Window)
}

// noteAnswer records a success. The first one loads the model, after which
// Ollama and LM Studio can tell its window.
func (m *member) noteAnswer() {
	m.mu.Lock()
	defer m.mu.Unlock()
	if !m.answered && m.provider.url != nil && (m.provider.local() || m.provider.nearby()) {
		m.asked = false
	}
	m.answered = true
}

// speaker returns the wire with the member's protocols around it. The timeouts
// go innermost, since the protocols hold text back.
func (m *member) speaker(p policy) model.Model {
	m.mu.Lock()
	defer m.mu.Unlock()
	var speaker model.Model = watched{m.wire, p.firstToken, p.idle}
	if m.textTools {
		speaker = textcalls.Wrap(speaker)
	}
	if m.settings.EarlyHandoff {
		speaker = handoff.Wrap(speaker)
	}
	return speaker
}
