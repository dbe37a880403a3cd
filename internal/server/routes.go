package server

import (
	"maps"
	"net/http"
	"slices"

	"belay/internal/api"
	"belay/internal/event"
	"belay/internal/runs"
)

const healthPath = "/healthz"

// endpoints is the whole API.
func (s *Server) endpoints() []endpoint {
	after := parameter{"query", "after", "string", "The next of the page before."}
	limit := parameter{"query", "limit", "integer", "From 1 to 200. The default is 50."}
	return []endpoint{
		taking("POST /v1/runs", "createRun", "Queue a run", s.createRun).creating().
			with(parameter{"header", "Idempotency-Key", "string", "Makes the request safe to repeat."}).
			or(http.StatusOK, "The run that this Idempotency-Key already made."),
		giving("GET /v1/runs", "listRuns", "List your runs, newest first", s.listRuns).
			with(after, limit, parameter{"query", "status", "string", "Only runs with this status."}, parameter{"query", "chat", "string", "Only the runs of this chat."}),
		giving("GET /v1/runs/{id}", "getRun", "Get a run with its prompt and output", func(c *call) (api.Run, error) {
			return s.Store.Get(c.Context(), c.key.User, c.id())
		}),
		giving("DELETE /v1/runs/{id}", "deleteRun", "Delete a run that has ended", func(c *call) (api.Run, error) {
			return s.Store.Delete(c.Context(), c.key.User, c.id())
		}),
		giving("POST /v1/runs/{id}/cancel", "cancelRun", "Cancel a run, unless it has ended", func(c *call) (api.Run, error) {
			return s.Store.Cancel(c.Context(), c.key.User, c.id())
		}),
		taking("POST /v1/runs/{id}/answer", "answerRun", "Answer the question that a run waits on", func(c *call, answer event.Answer) (api.Run, error) {
			return s.Store.Answer(c.Context(), c.key.User, c.id(), answer)
		}),
		writing("GET /v1/runs/{id}/events", "followRun", "Follow a run's events", eventStream, s.followRun).
			with(parameter{"header", "Last-Event-ID", "integer", "Go on after this event."}, parameter{"query", "after", "integer", "The same, where there is no such header."}).
			or(http.StatusNoContent, "The run has ended, and no event is left."),
		writing("GET /v1/runs/{id}/patch", "getPatch", "Get what a run changed, for git apply", "text/x-diff", s.getPatch),

		taking("POST /v1/chats", "createChat", "Open a chat", func(c *call, request api.ChatRequest) (api.Chat, error) {
			return s.Store.CreateChat(c.Context(), c.key.User, request)
		}).creating(),
		giving("GET /v1/chats", "listChats", "List your chats", s.listChats).with(after, limit),
		giving("GET /v1/chats/{id}", "getChat", "Get a chat with its runs", func(c *call) (api.Chat, error) {
			return s.Store.Chat(c.Context(), c.key.User, c.id())
		}),

		giving("GET /v1/whoami", "whoami", "Describe your key and this server", s.whoami),
		giving("GET /v1/usage", "getUsage", "Report usage by day: yours, or for an administrator everyone's", s.usage).
			with(parameter{"query", "days", "integer", "From 1 to 366. The default is 30."}),
		giving("GET /v1/keys", "listKeys", "List keys", func(c *call) (api.KeyList, error) {
			keys, err := s.Store.Keys(c.Context(), c.key)
			return api.KeyList{Keys: keys}, err
		}),
		taking("POST /v1/keys", "mintKey", "Mint a key", func(c *call, request api.KeyRequest) (api.Key, error) {
			return s.Store.Mint(c.Context(), c.key, request)
		}).creating(),
		taking("PUT /v1/keys/{id}/caps", "capKey", "Replace a key's caps", func(c *call, caps api.Caps) (api.Key, error) {
			return s.Store.SetCaps(c.Context(), c.key, c.id(), caps)
		}),
		giving("DELETE /v1/keys/{id}", "revokeKey", "Revoke a key", func(c *call) (api.Key, error) {
			return s.Store.Revoke(c.Context(), c.key, c.id())
		}),

		taking("POST /v1/login/codes", "issueCode", "Get a code that signs a terminal or a browser in as you", s.issueCode).creating(),
		taking("POST /v1/login/keys", "redeemCode", "Trade a code for a key", s.redeemCode).creating().withoutKey(),

		giving("GET /v1/models", "listModels", "List the gateway's models", s.listModels),
		s.completions(),

		giving("GET "+healthPath, "health", "Say whether the server can take requests", s.health).withoutKey(),
		writing("GET /metrics", "metrics", "Report figures for Prometheus", "text/plain", s.report),
		writing("GET /v1/openapi.json", "openapi", "Get this document", "application/json", s.describe).withoutKey(),
		giving("POST /v1/shutdown", "shutdown", "Drain and stop the local server", s.shutdown),
	}
}

func (s *Server) createRun(c *call, request api.RunRequest) (api.Run, error) {
	run, created, err := s.Store.Create(c.Context(), s.Rules, c.key, request, c.Header.Get("Idempotency-Key"))
	if !created {
		c.status = http.StatusOK
	}
	return run, err
}

func (c *call) page() (runs.Page, error) {
	limit, err := number("limit", c.query("limit"), 50, 1, 200)
	return runs.Page{After: c.query("after"), Limit: int(limit)}, err
}

func statuses() []api.Status {
	return []api.Status{api.Queued, api.Running, api.Done, api.Failed, api.Cancelled}
}

func (s *Server) listRuns(c *call) (api.RunPage, error) {
	page, err := c.page()
	if err != nil {
		return api.RunPage{}, err
	}
	status := api.Status(c.query("status"))
	if status != "" && !slices.Contains(statuses(), status) {
		return api.RunPage{}, api.Errorf(api.InvalidRequest, "status must be one of %v", statuses())
	}
	return s.Store.List(c.Context(), c.key.User, status, c.query("chat"), page)
}

func (s *Server) listChats(c *call) (api.ChatPage, error) {
	page, err := c.page()
	if err != nil {
		return api.ChatPage{}, err
	}
	return s.Store.Chats(c.Context(), c.key.User, page)
}

func (s *Server) getPatch(c *call) error {
	patch, err := s.Store.Patch(c.Context(), c.key.User, c.id())
	if err != nil {
		return err
	}
	return c.send("text/x-diff", patch)
}

func (s *Server) whoami(c *call) (api.Identity, error) {
	names := append([]string{}, slices.Sorted(maps.Keys(s.Rules.Repositories))...)
	return api.Identity{Key: c.key, Version: s.Version, Repositories: names, MaxActiveRuns: s.Rules.MaxActive}, nil
}

func (s *Server) usage(c *call) (api.UsageReport, error) {
	count, err := number("days", c.query("days"), 30, 1, 366)
	if err != nil {
		return api.UsageReport{}, err
	}
	days, err := s.Store.Usage(c.Context(), c.key, int(count))
	return api.UsageReport{Days: append([]api.DayUsage{}, days...)}, err
}

// Health is the state of a server.
type Health struct {
	Status string `json:"status"`
}

func (s *Server) health(c *call) (Health, error) {
	if s.closing.Err() != nil || s.Store.Ping(c.Context()) != nil {
		return Health{}, api.Errorf(api.Unavailable, "the server is shutting down, or cannot reach its database")
	}
	return Health{"ok"}, nil
}

func (s *Server) shutdown(c *call) (Health, error) {
	if !c.key.Owner {
		return Health{}, api.Errorf(api.Forbidden, "only the owner stops a local server; send any other SIGTERM")
	}
	s.Stop()
	return Health{"draining"}, nil
}
