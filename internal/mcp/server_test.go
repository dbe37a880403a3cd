package mcp

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/quick"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"belay/internal/config"
	"belay/internal/event"
	"belay/internal/proc"
	"belay/internal/testkit"
	"belay/internal/testkit/mcpkit"
)

func handlerFor(transport string, server *sdk.Server) http.Handler {
	serve := func(*http.Request) *sdk.Server { return server }
	if transport == "sse" {
		return sdk.NewSSEHandler(serve, nil)
	}
	return sdk.NewStreamableHTTPHandler(serve, nil)
}

func listen(t *testing.T, handler http.Handler) string {
	site := httptest.NewServer(handler)
	t.Cleanup(func() { site.CloseClientConnections(); site.Close() })
	return site.URL
}

func TestEveryTransportServesToolsResourcesAndPrompts(t *testing.T) {
	for _, transport := range []string{"stdio", "http", "sse"} {
		t.Run(transport, func(t *testing.T) {
			settings, ctx := kit("-extra", "25"), t.Context()
			if transport != "stdio" {
				handler := handlerFor(transport, mcpkit.NewServer(25))
				settings = config.MCPServer{Type: transport, Headers: map[string]string{"X-Api-Key": "${KEY}"}}
				settings.URL = listen(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
					if got := r.Header.Get("X-Api-Key"); got != "made-up-Key-8842" {
						t.Errorf("%s came with the key %q", r.Method, got)
					}
					handler.ServeHTTP(w, r)
				}))
			}
			s := newServer(t, settings)
			must(t, s.Await(ctx))
			if got := len(s.Catalog().Tools); got != 34 {
				t.Fatalf("%d tools over all pages, want 34", got)
			}
			wantText(t, "echo: hi")(s.Call(ctx, "echo", text("hi")))
			wantText(t, "kit://motto - motto")(s.Resources(ctx))
			wantText(t, "Check the knot.")(s.Read(ctx, "kit://motto"))
			wantText(t, "Greet you, very warmly.")(s.Prompts()[0].Get(ctx, " you  very warmly"))
			_, err := s.Call(ctx, "absent", text(""))
			wantError(t, err, "unknown tool")

			wantText(t, "grown")(s.Call(ctx, "grow", text("sprout")))
			has := func(name string) bool {
				return slices.ContainsFunc(s.Catalog().Tools, func(t *sdk.Tool) bool { return t.Name == name })
			}
			testkit.Eventually(t, "the list has changed", func() bool { return s.Await(ctx) == nil && has("sprout") && !has("grow") })
		})
	}
}

func TestAnUnansweredCallIsOfUnknownOutcomeAndSentOnce(t *testing.T) {
	for _, how := range []string{"timeout", "cancel", "crash"} {
		t.Run(how, func(t *testing.T) {
			t.Parallel()
			settings, name, marks := kit(), "hang", filepath.Join(t.TempDir(), "marks")
			marked := func() bool { data, _ := os.ReadFile(marks); return string(data) == "called\n" }
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			switch how {
			case "timeout":
				settings.TimeoutSeconds = 2
			case "cancel":
				go func() { testkit.Eventually(t, "the call arrives", marked); cancel() }()
			case "crash":
				name = "crash"
			}
			s := newServer(t, settings)
			first := s.currentLink(false)
			if _, err := s.Call(ctx, name, text(marks)); !errors.Is(err, errUnknownOutcome) {
				t.Fatal(err)
			}
			testkit.Eventually(t, "the server is stopped", first.isOver)
			wantText(t, "echo: still here")(s.Call(t.Context(), "echo", text("still here")))
			testkit.Eventually(t, "there was exactly one call", marked)
		})
	}
}

func TestACallCancelledBeforeItLeavesIsNotSent(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := newServer(t, kit()).Call(ctx, "echo", text(""))
	wantError(t, err, "not sent")
}

func TestAFailureToStartNamesThePhaseAndRepeatsNothing(t *testing.T) {
	const private = "private-words"
	broken := listen(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { http.Error(w, private, http.StatusNotFound) }))
	for want, settings := range map[string]config.MCPServer{
		"did not start":   {Command: "no-such-program"},
		"handshake":       {Command: "sh", Args: []string{"-c", "echo " + private + " >&2; exit 3"}},
		"HTTP 404":        {URL: broken + "/" + private},
		"${UNSET}":        {URL: broken, Headers: map[string]string{"X-Key": "${UNSET}"}},
		`either "command`: {},
	} {
		err := newServer(t, settings).Await(t.Context())
		if wantError(t, err, want); strings.Contains(err.Error(), private) {
			t.Errorf("%v repeats what it should not", err)
		}
	}
}

func TestHeadersDoNotFollowARedirectElsewhere(t *testing.T) {
	var reached atomic.Bool
	elsewhere := listen(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { reached.Store(true) }))
	s := newServer(t, config.MCPServer{URL: listen(t, http.RedirectHandler(elsewhere, http.StatusTemporaryRedirect))})
	if wantError(t, s.Await(t.Context()), "another address"); reached.Load() {
		t.Error("the other site was contacted")
	}
}

func TestPicturesAreKnownByTheirBytes(t *testing.T) {
	got, err := newServer(t, kit()).Call(t.Context(), "picture", text(""))
	wantText(t, "[image 1]\n[7 bytes of \"image/png\", which cannot be shown]\n{\"width\":1}")(got, err)
	if len(got.Images) != 1 || got.Images[0].MediaType != "image/png" {
		t.Errorf("images: %v", got.Images)
	}
}

func TestAFormIsPutToTheUserFieldByField(t *testing.T) {
	answers := []string{accept, "41", skip}
	options := optionsIn(t.TempDir())
	options.Ask = func(context.Context, event.Question) (answer event.Answer, _ error) {
		answer.Text, answers = answers[0], answers[1:]
		return answer, nil
	}
	form := map[string]any{"properties": map[string]any{"age": map[string]any{"type": "integer"}, "name": map[string]any{"type": "string"}}}
	got, err := serverWith(t, options, kit()).elicit(t.Context(), &sdk.ElicitRequest{Params: &sdk.ElicitParams{RequestedSchema: form}})
	if must(t, err); got.Action != "accept" || len(got.Content) != 1 || got.Content["age"] != 41.0 {
		t.Errorf("got %+v", got)
	}
}

func TestNamesAreUniqueAndFitEveryProvider(t *testing.T) {
	fit := regexp.MustCompile(`^[a-zA-Z0-9_-]{1,64}$`)
	must(t, quick.Check(func(servers, tools []string) bool {
		var definitions []Definition
		for _, name := range append(servers, "a", "a_", "a__b", "a.b", "a_b") {
			definitions = append(definitions, Definition{Name: name})
		}
		seen := map[string]bool{}
		for _, s := range NewPool(Options{}, definitions).Servers {
			for _, name := range s.Qualify(append(tools, "c", "_c", "b__c", "c", mcpkit.LongName+"1", mcpkit.LongName+"2")) {
				if seen[name] || !fit.MatchString(name) {
					return false
				}
				seen[name] = true
			}
		}
		return true
	}, &quick.Config{MaxCount: 10}))
}

func TestOnlyBracedReferencesAreExpanded(t *testing.T) {
	e := expander{variables: proc.Env{"A=${B}", "B=b"}}
	if got := e.text("$A ${A} ${C:-c} ${C:-}$1 ${open"); got != "$A ${B} c $1 ${open" || e.unset != nil {
		t.Errorf("got %q, unset %v", got, e.unset)
	}
}

func TestAnAbandonedCallSparesTheOthersUnderWay(t *testing.T) {
	t.Parallel()
	s := newServer(t, kit())
	hang := func() (abandon func()) {
		marks := filepath.Join(t.TempDir(), "marks")
		ctx, cancel := context.WithCancel(t.Context())
		var call sync.WaitGroup
		call.Go(func() { _, _ = s.Call(ctx, "hang", text(marks)) })
		testkit.Eventually(t, "the call arrives", func() bool { _, err := os.Stat(marks); return err == nil })
		return func() { cancel(); call.Wait() }
	}
	first, second := hang(), hang()
	if first(); s.currentLink(false).isOver() {
		t.Error("the server was stopped under the second call")
	}
	if second(); !s.currentLink(false).isOver() {
		t.Error("the server still runs")
	}
}

func TestAKeptServerIsToldOfACancelAndGoesOn(t *testing.T) {
	t.Parallel()
	settings := kit()
	settings.KeepOnCancel = true
	s, marks := newServer(t, settings), filepath.Join(t.TempDir(), "marks")
	ctx, cancel := context.WithCancel(t.Context())
	var call sync.WaitGroup
	call.Go(func() { _, _ = s.Call(ctx, "hang", text(marks)) })
	testkit.Eventually(t, "the call arrives", func() bool { _, err := os.Stat(marks); return err == nil })
	cancel()
	call.Wait()
	testkit.Eventually(t, "the cancel arrives", func() bool { _, err := os.Stat(marks + ".cancelled"); return err == nil })
	if s.currentLink(false).isOver() {
		t.Error("the server was stopped")
	}
}
