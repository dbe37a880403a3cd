package model

import "net/http"

// An Endpoint is all that a wire needs to reach one model.
type Endpoint struct {
	// Info.Provider selects the provider's quirks; an unknown name gets none.
	Info    Info
	BaseURL string
	// APIKey may be empty, for a local server.
	APIKey  string
	Headers map[string]string
	Client  *http.Client
	// Fields is a JSON object whose members are added to every request, or nil.
	Fields []byte
}
