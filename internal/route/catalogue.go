package route

import (
	"cmp"
	"slices"
	"strings"

	"charm.land/catwalk/pkg/catwalk"
	"charm.land/catwalk/pkg/embedded"

	"belay/internal/config"
	"belay/internal/model"
	"belay/internal/model/wire"
)

// catalogue returns the catalogued models of a provider. Reading the catalogue
// takes milliseconds, so it is read only for a hosted provider, and once.
func (r *Router) catalogue(p *provider) []catwalk.Model {
	if !p.hosted() {
		return nil
	}
	models, _ := r.catalogues.get(p.name, func() ([]catwalk.Model, error) {
		if p.name == "mistral" {
			return mistralModels(), nil
		}
		for _, entry := range embedded.GetAll() {
			if string(entry.ID) == p.name {
				return entry.Models, nil
			}
		}
		return nil, nil
	})
	return models
}

// mistralModels stands in where the catalogue has nothing. The figures are those
// on which LiteLLM 1.116.0 and genai-prices 0.4.2 agree.
func mistralModels() (models []catwalk.Model) {
	add := func(id string, window int64, input, output float64) {
		models = append(models, catwalk.Model{
			ID: id, ContextWindow: window, SupportsImages: true, CostPer1MIn: input, CostPer1MOut: output, CostPer1MOutCached: input / 10,
		})
	}
	add("mistral-small-latest", 262_144, 0.15, 0.6)
	add("mistral-medium-latest", 262_144, 1.5, 7.5)
	add("mistral-large-4", 1_048_576, 0.7, 2.1)
	return models
}

// lookUp finds a model by its ID, or by that ID without its date.
func lookUp(models []catwalk.Model, id string) (catwalk.Model, bool) {
	i := slices.IndexFunc(models, func(m catwalk.Model) bool {
		date, dated := strings.CutPrefix(m.ID, id+"-20")
		return m.ID == id || dated && len(date) == len("YYMMDD")
	})
	if i < 0 {
		return catwalk.Model{}, false
	}
	return models[i], true
}

// describe returns what the catalogue and the settings say of a target. The
// window is 0 when neither knows it.
func (r *Router) describe(t target) (info model.Info, catalogued bool) {
	// An unknown model is assumed to see: a refused image is repaired.
	info = model.Info{Provider: t.provider.name, Model: t.model, Images: true}
	entry, catalogued := lookUp(r.catalogue(t.provider), t.model)
	if catalogued {
		info.Window, info.MaxOutput = int(entry.ContextWindow), int(entry.DefaultMaxTokens)
		info.Images, info.Reasoning, info.Price = entry.SupportsImages, entry.CanReason, priceOf(entry)
	}
	if t.provider.free() {
		info.Price = &model.Price{}
	}
	info.PrefersPatch = wire.Generation(t.model, "gpt") >= 500 || strings.Contains(t.model, "codex")

	set := r.settingsFor(t)
	info.Window = positiveOr(set.ContextTokens, info.Window)
	info.MaxOutput = positiveOr(set.MaxOutputTokens, info.MaxOutput)
	info.Images = *cmp.Or(set.Images, &info.Images)
	info.Reasoning = *cmp.Or(set.Reasoning, &info.Reasoning)
	info.PrefersPatch = *cmp.Or(set.ApplyPatch, &info.PrefersPatch)
	if p := set.Price; p != nil {
		info.Price = &model.Price{Input: p.Input, Output: p.Output,
			CacheRead: cmp.Or(p.CacheRead, p.Input), CacheWrite: cmp.Or(p.CacheWrite, p.Input)}
	}
	return info, catalogued
}

func (r *Router) settingsFor(t target) config.ModelSettings {
	if set, ok := r.opts.Settings.PerModel[t.String()]; ok {
		return set
	}
	return r.opts.Settings.PerModel[t.model]
}

// priceOf reads a catalogue row. Its two cache columns change meaning from row
// to row, so they are told apart by size: a read costs less than plain input,
// and a write more.
func priceOf(m catwalk.Model) *model.Price {
	input := m.CostPer1MIn
	if input <= 0 && !strings.HasSuffix(m.ID, ":free") {
		return nil
	}
	price := &model.Price{Input: input, Output: m.CostPer1MOut, CacheRead: input, CacheWrite: max(input, m.CostPer1MInCached)}
	for _, cached := range []float64{m.CostPer1MInCached, m.CostPer1MOutCached} {
		if 0 < cached && cached < input {
			price.CacheRead = cached
		}
	}
	return price
}
