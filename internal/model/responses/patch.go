package responses

import (
	_ "embed"
	"encoding/json"
	"strings"

	"belay/internal/event"
)

// patchTool is offered as a freeform tool: the model writes the patch itself,
// with no JSON around it. The rest of belay sees {"patch": text}.
const (
	patchTool  = "apply_patch"
	openPatch  = `{"patch":"`
	closePatch = `"}`
)

//go:embed patch.lark
var patchGrammar string

type grammar struct {
	Type       string `json:"type"`
	Syntax     string `json:"syntax"`
	Definition string `json:"definition"`
}

// patchOf returns the patch in a call, or nothing if its arguments are broken.
func patchOf(call event.Call) string {
	var arguments struct {
		Patch string `json:"patch"`
	}
	_ = json.Unmarshal([]byte(call.Arguments), &arguments)
	return arguments.Patch
}

// An operation is a call of OpenAI's built-in patch tool, which a gateway may add.
type operation struct {
	Type string `json:"type"`
	Path string `json:"path"`
	Diff string `json:"diff"`
}

func (o operation) patch() string {
	verb := map[string]string{"create_file": "Add", "update_file": "Update", "delete_file": "Delete"}[o.Type]
	section := strings.TrimSuffix("*** "+verb+" File: "+o.Path+"\n"+o.Diff, "\n")
	return "*** Begin Patch\n" + section + "\n*** End Patch"
}
