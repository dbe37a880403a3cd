package route

import (
	"fmt"
	"strings"

	"belay/internal/model"
)

// remedy says what the user can do about a failure.
func (m *member) remedy(failure *model.Error) string {
	p := m.provider
	switch {
	case failure.Failure == model.Auth && p.key.value == "":
		return fmt.Sprintf("No key was sent to %s. Set %s, or run 'belay login %s'.", p.where(), keyVar, p.name)
	case failure.Failure == model.Auth:
		return fmt.Sprintf("The key came from %s. Check it, or replace it there or with 'belay login %s'.", p.key.source, p.name)
	case failure.Failure == model.Quota:
		return "Add credit or raise the limit at the provider, or choose another model with --model."
	case failure.Failure == model.NotFound && p.name == "ollama":
		return fmt.Sprintf("Fetch the model with 'ollama pull %s', or choose another with --model.", m.model)
	case failure.Failure == model.NotFound:
		return fmt.Sprintf("Check the model's name and the base URL, %s (most end in /v1).", p.where())
	case failure.Status == 0 && strings.Contains(failure.Detail, "certificate"):
		return "If the server or a proxy has a private certificate authority, list its file under \"caFiles\" in the settings."
	case failure.Failure == model.Transient && failure.Status == 0:
		return fmt.Sprintf("Check that the server at %s is running and can be reached, then try again.", p.where())
	case failure.Failure == model.Transient:
		return "Try again later, or name another model under \"fallback.chain\" in the settings."
	}
	return "Check the model's settings, or choose another model with --model."
}
