package runs

import (
	"cmp"
	"context"
	"database/sql"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode"

	"belay/internal/api"
	"belay/internal/gate"
	"belay/internal/model"
	"belay/internal/printable"
)

// Rules say which runs a server admits.
type Rules struct {
	// Repositories has the URL or absolute path of each allowed repository, by name.
	Repositories map[string]string
	// MaxActive is the most queued and running runs of one user.
	MaxActive int
	// Lease is how long a job may be with a worker that has not yet claimed its run.
	Lease time.Duration
}

// Create queues a run. A second request with the same idempotency key gets the
// first one's run, and created is then false.
func (s *Store) Create(ctx context.Context, rules Rules, by api.Key, request api.RunRequest, idempotency string) (run api.Run, created bool, err error) {
	if err := checkRequest(request); err != nil {
		return run, false, err
	}
	source, err := rules.admit(by, request)
	if err != nil {
		return run, false, err
	}
	id, now := newID("run"), time.Now().UnixMilli()
	name := title(request.Workflow + " " + request.Prompt)
	stored := request
	stored.Prompt = ""
	once := sql.NullString{String: hash(idempotency), Valid: idempotency != ""}
	err = s.change(ctx, func(c *change) error {
		var number, unfinished int
		c.row(into(&number), "UPDATE users SET runs = runs + 1 WHERE name = $1 RETURNING runs", by.User)
		if once.Valid && c.row(into(&id), "SELECT id FROM runs WHERE user_name = $1 AND idempotency = $2", by.User, once) {
			return nil
		}
		if _, err := Allowance(by); err != nil {
			return err
		}
		c.row(into(&unfinished), "SELECT COUNT(*) FROM runs WHERE user_name = $1 AND "+active, by.User)
		if unfinished >= rules.MaxActive {
			return api.Errorf(api.TooManyActiveRuns, "you have %d queued or running runs, which is the limit; wait for one, or cancel one", unfinished)
		}
		if request.Chat != "" && !c.row(into(new(string)),
			"UPDATE chats SET updated = $1, title = CASE title WHEN '' THEN $2 ELSE title END WHERE id = $3 AND user_name = $4 RETURNING id",
			now, name, request.Chat, by.User) {
			return noChat(request.Chat)
		}
		c.exec(`INSERT INTO runs (id, user_name, number, key_id, chat, idempotency, title, request, source, status, created)
			VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, 'queued', $10)`, id, by.User, number, by.ID, request.Chat, once, name, encoded(stored), source, now)
		c.exec("INSERT INTO texts (run, prompt) VALUES ($1, $2)", id, []byte(request.Prompt))
		c.enqueue(id, rules.Lease)
		created = true
		return nil
	})
	if err != nil {
		return run, false, err
	}
	if run, err = s.Get(ctx, by.User, id); err == nil && !created && encoded(run.Request) != encoded(request) {
		return api.Run{}, false, api.Errorf(api.IdempotencyConflict, "this Idempotency-Key was used for another request; send a new one")
	}
	return run, created, err
}

// admit returns where the request's repository is, if by may have that run.
func (r Rules) admit(by api.Key, request api.RunRequest) (source string, err error) {
	needed := slices.Clone(request.Allow)
	if request.Deliver == api.AsBranch {
		needed = append(needed, api.Write)
	}
	for _, p := range needed {
		if !slices.Contains(by.Caps.Allow, p) {
			return "", api.Errorf(api.PermissionExceeded, "the key may not allow %s; leave it out, or ask an administrator to raise the key's caps", p)
		}
	}
	source, allowed := r.Repositories[request.Repository]
	switch {
	case allowed || request.Repository == "":
		return source, nil
	case by.Owner && filepath.IsAbs(request.Repository):
		return filepath.Clean(request.Repository), nil
	}
	return "", api.Errorf(api.RepositoryNotAllowed, "%q is not a repository of this server; /v1/whoami lists them, and 'belay serve --repo' adds one", request.Repository)
}

func checkRequest(r api.RunRequest) error {
	needsRepository := r.Ref != "" || r.Workflow != "" || r.Mode != "" || len(r.Allow) > 0 || r.Ask || r.Deliver != "" || r.MaxSteps != 0
	names := r.Chat + r.Model + r.Repository + r.Ref + r.Workflow
	var problem string
	switch {
	case len(r.Prompt) > api.MaxPrompt:
		return api.Errorf(api.BodyTooLarge, "the prompt has %d bytes and the limit is %d", len(r.Prompt), api.MaxPrompt)
	case strings.TrimSpace(r.Prompt) == "" && r.Workflow == "":
		problem = "prompt is empty"
	case len(names) > 8192 || strings.ContainsFunc(names, unicode.IsControl):
		problem = "chat, model, repository, ref and workflow must each be one short line"
	case r.Repository == "" && needsRepository:
		problem = "ref, workflow, mode, allow, ask, deliver and maxSteps need a repository"
	case r.Workflow == "" && len(r.Args) > 0:
		problem = "args needs a workflow"
	case r.Workflow != "" && (!isName(r.Workflow) || strings.Contains(r.Workflow, ".")):
		problem = "workflow must be a name, and not a file"
	case strings.ContainsAny(r.Ref, " :*^~?[\\") || strings.IndexAny(r.Ref, "-+") == 0:
		problem = "ref must be a branch, a tag or a whole commit id"
	case !model.IsEffort(r.Effort):
		problem = "effort must be off, low, medium, high or max"
	case !slices.Contains(gate.Modes(), cmp.Or(gate.Mode(r.Mode), gate.Default)):
		problem = "mode must be default, coding, plan, review or security"
	case r.Deliver != "" && r.Deliver != api.AsPatch && r.Deliver != api.AsBranch:
		problem = "deliver must be patch or branch"
	case r.MaxSteps < 0 || r.MaxCost < 0 || r.TimeoutSeconds < 0 || r.TimeoutSeconds > 365*24*60*60:
		problem = "maxSteps, maxCost and timeoutS cannot be negative, nor timeoutS above a year"
	default:
		return checkPermissions(r.Allow)
	}
	return api.Errorf(api.InvalidRequest, "%s", problem)
}

// title returns the start of a text as one clean line.
func title(text string) string {
	text, _ = cut(strings.TrimSpace(text), 1000)
	return printable.Excerpt(strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text), 80)
}

// cut returns the first limit bytes of a text, in whole characters.
func cut(text string, limit int) (start string, truncated bool) {
	if len(text) <= limit {
		return text, false
	}
	return printable.Head(text, limit), true
}
