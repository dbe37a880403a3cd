package main

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"belay/internal/testkit"
)

func TestFetchReachesALocalServerOnlyWithTheUsersLeave(t *testing.T) {
	t.Parallel()
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/away":
			http.Redirect(w, r, "http://"+strings.Replace(r.Host, "127.0.0.1", "localhost", 1), http.StatusFound)
		case "/search":
			io.WriteString(w, `{"results":[{"title":"Found","url":"u"}]}`)
		default:
			body, _ := io.ReadAll(r.Body)
			fmt.Fprintf(w, "<html><h1>Got %s %s</h1>", r.Method, body)
		}
	}))
	t.Cleanup(site.Close)
	const open, setting = "BELAY_ALLOW_PRIVATE_HOSTS=1", `{"web":{"allowPrivateHosts":true}}`
	fetch := `fetch_url {"url":"` + site.URL + `","method":"PUT","body":"this"}`
	for name, c := range map[string]struct{ call, flags, env, settingIn, want string }{
		"no network":    {fetch, "", open, "", "needs network access"},
		"by default":    {fetch, "--allow-network", "", "", "refused: 127.0.0.1 is a private"},
		"by a project":  {fetch, "--allow-network --trust", "", "work", "refused: 127.0.0.1 is a private"},
		"by the user":   {fetch, "--allow-network", "", "home", "# Got PUT this"},
		"by a variable": {fetch, "--allow host(127.0.0.1)", open, "", "# Got PUT this"},
		"redirected":    {`fetch_url {"url":"` + site.URL + `/away"}`, "--allow host(127.0.0.1)", open, "", "Denied. Reaching localhost"},
		"searching":     {`web_search {"query":"q"}`, "--allow-network", "BELAY_WEB_SEARCH_ENDPOINT=" + site.URL + "/search", "", "1. Found"},
	} {
		t.Run(name, func(t *testing.T) {
			model, err := testkit.NewModel("call " + c.call + "\nsay done\n")
			must(t, err)
			defer model.Close()
			told := make(chan string, 2)
			model.OnRequest(func(_ int, r testkit.Request) { told <- r.Transcript() })
			dirs := map[string]string{"home": t.TempDir(), "work": t.TempDir()}
			if dir := dirs[c.settingIn]; dir != "" {
				must(t, os.Mkdir(filepath.Join(dir, ".belay"), 0o700))
				must(t, os.WriteFile(filepath.Join(dir, ".belay", "config.json"), []byte(setting), 0o600))
			}
			run := exec.Command("belay", strings.Fields("run go "+c.flags)...)
			run.Dir, run.Env = dirs["work"], append(append(isolated(t), model.Env()...), strings.Fields(c.env)...)
			run.Env = append(run.Env, "BELAY_HOME="+filepath.Join(dirs["home"], ".belay"))
			out, _ := run.CombinedOutput()
			if len(told) != 2 {
				t.Fatalf("the model had %d requests:\n%s", len(told), out)
			}
			<-told
			if got := <-told; !strings.Contains(got, c.want) {
				t.Errorf("want %q in:\n%s", c.want, got)
			}
		})
	}
}
