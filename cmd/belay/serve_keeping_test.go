//go:build unix

package main

import (
	"database/sql"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"belay/internal/api"
	"belay/internal/runs"
	"belay/internal/testkit"
)

// age moves the times in a column of the database back.
func (s *site) age(database, table, column string, by time.Duration) {
	driver := "pgx"
	if !runs.IsPostgres(database) {
		driver, database = "sqlite", "file:"+database+"?_pragma=busy_timeout(60000)"
	}
	db, err := sql.Open(driver, database)
	must(s.t, err)
	defer db.Close()
	_, err = db.Exec(fmt.Sprintf("UPDATE %s SET %s = %[2]s - %d WHERE %[2]s > 0", table, column, by.Milliseconds()))
	must(s.t, err)
}

func TestCodesAndBrowserKeysExpire(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, kind string) {
		s := newSite(t, "")
		database := s.use(kind)
		ada := s.user(s.serve("--concurrency", "0"), "ada")
		redemption := func(by caller) string {
			return fmt.Sprintf(`POST /v1/login/keys {"code":%q}`, fetch[api.LoginCode](by, "POST /v1/login/codes").Code)
		}
		late := redemption(ada)
		s.age(database, "codes", "expires", 2*time.Minute)
		ada.as("").refused(api.Unauthorized, late)

		key := fetch[api.Key](ada.as(""), redemption(ada))
		s.age(database, "keys", "expires", 6*24*time.Hour)
		orphan := redemption(ada.as(key.Secret))
		s.age(database, "keys", "expires", 24*time.Hour)
		ada.as(key.Secret).refused(api.Unauthorized, "GET /v1/runs")
		ada.as("").refused(api.Unauthorized, orphan)
		mentions(t, ada.text("GET /v1/keys"), key.Account, "!"+key.ID)
	})
}

// A lateBody does something once the server has asked for it.
type lateBody struct {
	io.Reader
	first func()
}

func (b *lateBody) Read(p []byte) (int, error) {
	b.first()
	b.first = func() {}
	return b.Reader.Read(p)
}

func TestAKeyRevokedDuringARequestMintsNothing(t *testing.T) {
	t.Parallel()
	s := newSite(t, "")
	ada := s.user(s.serve("--concurrency", "0"), "ada", "--admin")
	id, owner := fetch[api.Identity](ada, "GET /v1/whoami").Key.ID, s.owner()
	body := &lateBody{strings.NewReader(`{"user":"eve"}`), func() { owner.send("DELETE /v1/keys/" + id) }}
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, ada.url+"/v1/keys", body)
	must(t, err)
	request.Header = http.Header{"Authorization": {"Bearer " + ada.key}, "Expect": {"100-continue"}}
	response, err := (&http.Transport{ExpectContinueTimeout: time.Hour, DisableKeepAlives: true}).RoundTrip(request)
	must(t, err)
	defer response.Body.Close()
	mentions(t, response.Status+owner.text("GET /v1/keys"), "401 Unauthorized", `!"eve"`)
}

func TestOldRunsArePruned(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, kind string) {
		s := newSite(t, apiScript)
		database := s.use(kind)
		ada := s.user(s.serve(), "ada")
		inChat := func(prompt string) (chat, run string) {
			chat = fetch[api.Chat](ada, "POST /v1/chats").ID
			return chat, ada.queue(fmt.Sprintf(`{"prompt":%q,"chat":%q}`, prompt, chat))
		}
		oldChat, old := inChat("hello")
		ada.ends(old, api.Done)
		busyChat, unfinished := inChat("PLEASE-HANG")
		s.age(database, "runs", "ended", 2*time.Hour)
		s.age(database, "chats", "updated", 2*time.Hour)
		recent, _ := ada.ends(ada.queue(`{"prompt":"hello"}`), api.Done)
		usage := ada.text("GET /v1/usage")

		s.serve("--keep", "1h", "--concurrency", "0")
		testkit.Eventually(t, "the old chat to go", func() bool { return !strings.Contains(ada.text("GET /v1/chats"), oldChat) })
		mentions(t, ada.text("GET /v1/runs")+ada.text("GET /v1/chats")+ada.text("GET /v1/usage"), "!"+old, unfinished, recent.ID, busyChat, usage)
	})
}
