package server

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"reflect"
	"strings"
	"sync"
	"time"

	"belay/internal/api"
	"belay/internal/event"
	"belay/internal/model"
	"belay/internal/plainjson"
	"belay/internal/route"
	"belay/internal/secret"
)

// maxGatewayBody leaves room for a full window with images.
const maxGatewayBody = 32 << 20

func invalid(format string, args ...any) error {
	return api.Errorf(api.InvalidRequest, format, args...)
}

// A ModelList names the gateway's models.
type ModelList struct {
	Object string      `json:"object"`
	Data   []modelCard `json:"data"`
}

type modelCard struct {
	ID      string `json:"id"`
	Object  string `json:"object"`
	Created int64  `json:"created"`
	OwnedBy string `json:"owned_by"`
	Window  int    `json:"context_length,omitempty"`
}

// listModels names the default model, the tiers, and what the default provider offers.
func (s *Server) listModels(c *call) (ModelList, error) {
	list, listed := ModelList{Object: "list"}, map[string]bool{}
	add := func(id string, info model.Info) {
		if !listed[id] {
			listed[id], list.Data = true, append(list.Data, modelCard{ID: id, Object: "model", OwnedBy: info.Provider, Window: info.Window})
		}
	}
	usual, err := s.Router.Model(c.Context(), "")
	if err != nil {
		return list, s.modelError(err)
	}
	info := usual.Info(c.Context())
	add("default", info)
	for _, tier := range []string{"small", "medium", "large"} {
		if m, err := s.Router.Model(c.Context(), tier); err == nil {
			add(tier, m.Info(c.Context()))
		}
	}
	add(info.Name(), info)
	offered, _ := s.Router.Models(c.Context(), info.Provider) // a server need not list its models
	for _, other := range offered {
		add(other.Name(), other)
	}
	return list, nil
}

func (s *Server) completions() endpoint {
	e := writing("POST /v1/chat/completions", "createCompletion", "Ask a model, in the Chat Completions format", eventStream, s.complete)
	e.request, e.response = reflect.TypeFor[CompletionRequest](), reflect.TypeFor[Completion]()
	return e
}

func (s *Server) complete(c *call) error {
	body, err := c.body(maxGatewayBody)
	if err != nil {
		return err
	}
	var asked CompletionRequest
	if err := json.Unmarshal(body, &asked); err != nil {
		return badJSON(err)
	}
	request, err := asked.translate()
	if err != nil {
		return err
	}
	m, err := s.model(c.Context(), asked.Model)
	if err != nil {
		return err
	}
	settle, err := s.afford(c, m.Info(c.Context()), request, len(body))
	if err != nil {
		return err
	}
	defer settle()
	ctx, abort := context.WithCancelCause(c.Context())
	defer abort(nil)
	r := &relay{call: c, streams: asked.Stream, abort: abort, head: completionHead{
		ID: "chatcmpl-" + rand.Text(), Object: "chat.completion", Created: time.Now().Unix(), Model: m.Info(ctx).Name(),
	}}
	result, err := m.Stream(ctx, request, r.receive)
	if used := r.spent.Add(result.Usage); used != (event.Usage{}) {
		if err := s.Store.Charge(context.WithoutCancel(ctx), c.key, used); err != nil {
			s.Log.Error("cannot record what a request cost", "key", c.key.ID, "usage", used, "error", err)
		}
	}
	if err == nil && result.Placeholder {
		err = errors.New("no model answered")
	}
	switch {
	case err != nil && r.out == nil:
		return s.modelError(err)
	case err != nil:
		r.send(plainjson.Raw(api.Refusal{Error: s.public(s.modelError(err))}))
	case asked.Stream:
		r.finish(result, asked.StreamOptions.IncludeUsage)
	default:
		reply(c.w, c.status, Completion{r.head, []choice{choiceOf(result)}, usageOf(result.Usage)})
	}
	return nil
}

// afford returns once the caller's cap allows a request. See [Server.setAside].
func (s *Server) afford(c *call, info model.Info, request model.Request, size int) (settle func(), err error) {
	switch {
	case c.key.Caps.MaxCost == 0:
		return func() {}, nil
	case info.Price == nil:
		return nil, api.Errorf(api.SpendingLimit, "the key has a cap and the price of %s is unknown; ask an administrator to set it", info.Name())
	}
	return s.setAside(c, worstCost(info, request, size))
}

func (s *Server) model(ctx context.Context, name string) (model.Model, error) {
	if len(name) > 200 {
		return nil, invalid("model must be a name; /v1/models lists them")
	} else if name == "default" {
		name = ""
	}
	m, err := s.Router.Model(ctx, name)
	if err != nil {
		return nil, s.modelError(err)
	}
	return m, nil
}

// modelError never passes on a provider's 401, which a client would take for its own key's.
func (s *Server) modelError(err error) error {
	code := api.ModelFailed
	if failure, ok := errors.AsType[*model.Error](err); ok {
		code = cmp.Or(map[model.Failure]api.Code{
			model.Overflow: api.ContextTooLong, model.NotFound: api.ModelNotFound, model.Invalid: api.InvalidRequest,
		}[failure.Failure], code)
	} else if _, unknown := errors.AsType[*route.SetupError](err); unknown {
		code = api.ModelNotFound
	}
	masker := secret.NewMasker()
	masker.Add(s.Router.Keys()...)
	cause, _, _ := strings.Cut(err.Error(), "\n") // the remedy is for whoever runs the server
	return api.Errorf(code, "%s", masker.Mask(cause))
}

// A relay passes a reply on as it arrives. It holds the status back until there
// is something to send, so the router can retry and fall back unseen.
type relay struct {
	*call
	streams bool
	abort   context.CancelCauseFunc

	mu    sync.Mutex
	head  completionHead
	out   *stream
	shown int // bytes of text
	spent event.Usage
}

func (r *relay) receive(body event.Body) {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch b := body.(type) {
	case event.Spent:
		r.spent = r.spent.Add(b.Usage)
	case event.RequestStarted:
		r.head.Model = b.Provider + "/" + b.Model
	case event.TextDelta:
		r.shown += len(b.Text)
		r.delta(answer{Content: b.Text}, nil)
	case event.ReasoningDelta:
		r.delta(answer{Reasoning: b.Text}, nil)
	case event.Retracted:
		if r.out != nil { // this format cannot take text back
			r.abort(errors.New("the provider's stream broke off; send the request again"))
		}
	}
}

func (r *relay) delta(part answer, finish *string) {
	if !r.streams {
		return
	}
	if r.out == nil {
		r.out, r.head.Object, part.Role = r.stream(), "chat.completion.chunk", "assistant"
	}
	r.send(plainjson.Raw(CompletionChunk{completionHead: r.head, Choices: []chunkChoice{{Delta: part, Finish: finish}}}))
}

// finish sends the calls whole, as the router has repaired them, and any text that was not streamed.
func (r *relay) finish(result event.Reply, withUsage bool) {
	whole := choiceOf(result)
	r.delta(answer{Content: result.Text[min(r.shown, len(result.Text)):], Calls: whole.Message.Calls}, nil)
	r.delta(answer{}, &whole.Finish)
	if withUsage {
		r.send(plainjson.Raw(CompletionChunk{r.head, []chunkChoice{}, new(usageOf(result.Usage))}))
	}
	r.send([]byte("[DONE]"))
}

func (r *relay) send(data []byte) {
	r.out.printf("data: %s\n\n", data)
	if !r.out.flush() {
		r.abort(context.Canceled)
	}
}
