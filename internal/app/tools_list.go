package app

import (
	"encoding/json"
	"slices"

	"belay/internal/event"
	"belay/internal/model"
	"belay/internal/tool"
)

// A ToolInfo is a tool as a listing shows it.
type ToolInfo struct {
	event.ToolSpec
	Needs tool.Access `json:"needs"`
	// Advertised tools are in every request, at a cost of Bytes each time.
	Advertised bool `json:"advertised"`
	Bytes      int  `json:"bytes"`
}

// ListTools returns the tools that the current mode has a place for.
func (a *Agent) ListTools() ([]ToolInfo, error) {
	advertised, err := a.Advertised(model.Info{})
	var infos []ToolInfo
	for _, t := range a.Tools.All() {
		if a.Gate.Permits(t.Needs) {
			encoded, _ := json.Marshal(t.Spec())
			infos = append(infos, ToolInfo{
				ToolSpec: t.Spec(), Needs: t.Needs, Bytes: len(encoded),
				Advertised: slices.ContainsFunc(advertised, func(spec event.ToolSpec) bool { return spec.Name == t.Name }),
			})
		}
	}
	return infos, err
}
