package app

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"belay/internal/event"
	"belay/internal/sandbox"
	"belay/internal/testkit"
	"belay/internal/tool"
)

func TestMain(m *testing.M) {
	sandbox.Main()
	m.Run()
}

// A desktop is a user's home and workspace, and the questions put to them there.
type desktop struct {
	*testing.T
	home, root string
	options    Options
	asked      []event.Question
}

func newDesktop(t *testing.T) *desktop {
	return &desktop{T: t, home: t.TempDir(), root: t.TempDir(), options: Options{Interactive: true, Trust: true, Access: tool.Write | tool.Shell}}
}

func (d *desktop) must(err error) {
	d.Helper()
	if err != nil {
		d.Fatal(err)
	}
}

// run has a new session run one command, and returns what the model was told.
// The user always consents, and picks the choice that holds pick.
func (d *desktop) run(command, pick string) string {
	model, err := testkit.NewModel(fmt.Sprintf("call run_shell {\"command\": %q}\nsay done", command))
	d.must(err)
	defer model.Close()
	env := slices.Concat([]string{"HOME=" + d.home, "PATH=" + os.Getenv("PATH")}, model.Env())
	project, err := Open(Host{Env: env, Dir: d.root}, d.options)
	d.must(err)
	defer project.Close()
	var a *Agent
	a, err = project.Start(Start{Receive: func(e event.Event) {
		if q, ok := e.Body.(event.Question); ok {
			d.asked = append(d.asked, q)
			answer := event.Answer{ID: q.ID, Consent: event.Always}
			if i := slices.IndexFunc(q.Choices, func(choice string) bool { return strings.Contains(choice, pick) }); i >= 0 {
				answer.Text = q.Choices[i]
			}
			_ = a.Session.Answer(answer)
		}
	}})
	d.must(err)
	defer a.Close()
	if d.options.Flags.Sandbox.Backend == "" && !a.Sandboxed() {
		d.Skip(a.sandbox.Ready())
	}
	_, err = a.Turn(d.Context(), event.UserMessage{Text: "go"})
	d.must(err)
	messages := model.Requests()[1].Messages
	return messages[len(messages)-1].Text()
}

func TestTheUserIsOfferedAWayRoundTheSandbox(t *testing.T) {
	for pick, want := range map[string]string{"No": "does not let commands write", "For this": "written inside", "once outside": "written outside"} {
		t.Run(pick, func(t *testing.T) {
			d := newDesktop(t)
			d.must(os.Mkdir(filepath.Join(d.home, ".tool"), 0o700))
			d.must(os.WriteFile(filepath.Join(d.root, "build.sh"), []byte(
				`touch ~/.tool/state || exit; [ "$BELAY_SANDBOX" ] && echo written inside || echo written outside`), 0o600))
			if told := d.run("sh build.sh", pick); !strings.Contains(told, want) || len(d.asked) != 1 {
				t.Errorf("after %d questions the model was told %q, want %q", len(d.asked), told, want)
			}
		})
	}
}

func TestAHostIsApprovedOnceForTheProject(t *testing.T) {
	if _, err := exec.LookPath("curl"); err != nil {
		t.Skip("needs curl")
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "a package") }))
	defer server.Close()
	fetching := func() *desktop {
		d := newDesktop(t)
		d.must(os.WriteFile(filepath.Join(d.root, "fetch.sh"), []byte("curl -sSf --noproxy '' "+server.URL), 0o600))
		return d
	}
	d := fetching()
	for range 2 {
		if told := d.run("sh fetch.sh", ""); !strings.Contains(told, "a package") || len(d.asked) != 1 {
			t.Fatalf("after %d questions the model was told %q", len(d.asked), told)
		}
	}
	d = fetching()
	d.options = Options{Access: tool.Shell | tool.Network}
	if told := d.run("sh fetch.sh", ""); !strings.Contains(told, "private address") {
		t.Errorf("leave to use the network reached this machine: %q", told)
	}
}

func TestWithoutASandboxEachCommandIsAskedFor(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("it forces the back end that Linux lacks")
	}
	d := newDesktop(t)
	d.options.Flags.Sandbox.Backend = "seatbelt"
	for asked := 1; asked <= 2; asked++ {
		if told := d.run("echo $((6*7))", ""); !strings.Contains(told, "42") || len(d.asked) != asked {
			t.Errorf("after %d questions the model was told %q", len(d.asked), told)
		}
	}
}
