package route

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"
)

// Bounds on the questions that are put to a server beside the conversation.
const (
	listTimeout     = 10 * time.Second
	windowTimeout   = 3 * time.Second
	discoverTimeout = time.Second
	maxAnswerBytes  = 16 << 20
)

// The two outcomes of a check that are sure to stop a request too.
var (
	ErrKeyRefused  = errors.New("refused the key")
	ErrUnreachable = errors.New("cannot be reached")
)

// get decodes the JSON at one of the provider's own URLs.
func (p *provider) get(ctx context.Context, u *url.URL, into any) error {
	ctx, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, u.String(), nil)
	if err != nil {
		return err
	}
	p.sign(req.Header)
	resp, err := p.client.Do(req)
	if err != nil {
		return fmt.Errorf("%s %w: %w", p.where(), ErrUnreachable, errors.Unwrap(err)) // the wrapper repeats the URL
	}
	defer resp.Body.Close()
	// Reading to the end keeps the connection for the request that follows.
	answer, err := io.ReadAll(io.LimitReader(resp.Body, maxAnswerBytes))
	// Gemini and xAI answer a wrong key with 400.
	refusals := []int{http.StatusUnauthorized, http.StatusForbidden}
	if p.name == "gemini" || p.name == "xai" {
		refusals = append(refusals, http.StatusBadRequest)
	}
	switch {
	case slices.Contains(refusals, resp.StatusCode):
		return fmt.Errorf("%s %w (HTTP %d)", p.where(), ErrKeyRefused, resp.StatusCode)
	case resp.StatusCode != http.StatusOK:
		return fmt.Errorf("%s answered HTTP %d", p.where(), resp.StatusCode)
	case err != nil || json.Unmarshal(answer, into) != nil:
		return fmt.Errorf("%s does not answer like a model server", p.where())
	}
	return nil
}

func (p *provider) sign(header http.Header) {
	switch {
	case p.wire == wireAnthropic:
		header.Set("Anthropic-Version", "2023-06-01")
		header.Set("X-Api-Key", p.key.value)
	case p.key.value != "":
		header.Set("Authorization", "Bearer "+p.key.value)
	}
	for name, value := range p.headers {
		header.Set(name, value)
	}
}

// A listing is one entry of a server's list of models.
type listing struct {
	ID string `json:"id"`
	// The window, as vLLM, OpenRouter, Groq and Mistral each name it.
	MaxModelLen      int `json:"max_model_len"`
	ContextLength    int `json:"context_length"`
	ContextWindow    int `json:"context_window"`
	MaxContextLength int `json:"max_context_length"`
}

// list returns the models that the server offers for conversation.
func (p *provider) list(ctx context.Context) ([]listing, error) {
	path := "models"
	if p.wire == wireAnthropic {
		path = "v1/models"
	}
	var answer struct{ Data []listing }
	err := p.get(ctx, p.url.JoinPath(path), &answer)
	return slices.DeleteFunc(answer.Data, func(m listing) bool {
		return m.ID == "" || strings.Contains(strings.ToLower(m.ID), "embed")
	}), err
}

// checkKey asks the provider something that needs the key.
func (p *provider) checkKey(ctx context.Context) error {
	if p.name == "openrouter" { // its list of models is public
		return p.get(ctx, p.url.JoinPath("key"), &struct{}{})
	}
	_, err := p.list(ctx)
	return err
}

// askWindow returns the window that the server really gives a model, or 0. A
// nearby server of unknown make is asked in every dialect at once.
func (p *provider) askWindow(ctx context.Context, id string) int {
	ctx, cancel := context.WithTimeout(ctx, windowTimeout)
	defer cancel()
	dialects := []func(context.Context, string) int{p.llamaWindow, p.ollamaWindow, p.studioWindow, p.listedWindow}
	if i := slices.Index([]string{"llamacpp", "ollama", "lmstudio"}, p.name); i >= 0 {
		return dialects[i](ctx, id)
	}
	if p.hosted() || p.local() || !p.nearby() {
		return p.listedWindow(ctx, id)
	}
	windows := make([]int, len(dialects))
	var asking sync.WaitGroup
	for i, ask := range dialects {
		asking.Go(func() { windows[i] = ask(ctx, id) })
	}
	asking.Wait()
	return cmp.Or(windows...)
}

// native returns a URL of a local server's own API, which lies beside /v1.
func (p *provider) native(path string) *url.URL {
	u := *p.url
	u.Path = strings.TrimSuffix(u.Path, "/v1") + path
	return &u
}

// llamaProps is what llama-server says of itself. Any other server leaves it empty.
type llamaProps struct {
	Settings struct {
		Window int `json:"n_ctx"`
	} `json:"default_generation_settings"`
	Template struct {
		Tools *bool `json:"supports_tools"`
	} `json:"chat_template_caps"`
}

func (p *provider) llamaProps(ctx context.Context, id string) (props llamaProps) {
	u := p.native("/props")
	u.RawQuery = url.Values{"model": {id}}.Encode() // for a server with several models
	if p.get(ctx, u, &props) != nil {
		return llamaProps{}
	}
	return props
}

func (p *provider) llamaWindow(ctx context.Context, id string) int {
	return p.llamaProps(ctx, id).Settings.Window
}

// dropsTools reports whether the server would leave the tools out of the
// prompt without a word, as llama-server does when a model's chat template has
// no place for them.
func (p *provider) dropsTools(ctx context.Context, id string) bool {
	if p.name != "llamacpp" && (p.name == Echo || p.hosted() || p.local() || !p.nearby()) {
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, windowTimeout)
	defer cancel()
	supported := p.llamaProps(ctx, id).Template.Tools
	return supported != nil && !*supported
}

func (p *provider) ollamaWindow(ctx context.Context, id string) int {
	var loaded struct {
		Models []struct {
			Name   string
			Window int `json:"context_length"`
		}
	}
	if p.get(ctx, p.native("/api/ps"), &loaded) != nil {
		return 0
	}
	for _, m := range loaded.Models {
		if m.Name == id || m.Name == id+":latest" {
			return m.Window
		}
	}
	return 0
}

func (p *provider) studioWindow(ctx context.Context, id string) int {
	var library struct {
		Models []struct {
			Key    string
			Loaded []struct {
				ID     string
				Config struct {
					Window int `json:"context_length"`
				}
			} `json:"loaded_instances"`
		}
	}
	if p.get(ctx, p.native("/api/v1/models"), &library) != nil {
		return 0
	}
	for _, m := range library.Models {
		for _, instance := range m.Loaded {
			if m.Key == id || instance.ID == id {
				return instance.Config.Window
			}
		}
	}
	return 0
}

func (p *provider) listedWindow(ctx context.Context, id string) int {
	models, _ := p.list(ctx) // a server that does not say leaves the window unknown
	for _, m := range models {
		if m.ID == id {
			return cmp.Or(m.MaxModelLen, m.ContextLength, m.ContextWindow, m.MaxContextLength)
		}
	}
	return 0
}
