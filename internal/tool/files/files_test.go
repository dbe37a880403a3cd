package files

import (
	"encoding/json"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"belay/internal/session"
	"belay/internal/tool"
	"belay/internal/workspace"
)

type args = map[string]any

// A bench is the tools on a workspace of their own.
type bench struct {
	testing.TB
	ws    *workspace.Workspace
	tools []tool.Tool
	limit int
}

func newBench(t testing.TB, files map[string]string) *bench {
	b := benchAt(t, t.TempDir())
	for name, text := range files {
		b.put(name, text)
	}
	return b
}

func benchAt(t testing.TB, root string) *bench {
	ws, err := workspace.Open(root)
	b := &bench{t, ws, Tools(Options{Workspace: ws, Session: session.InMemory(nil)}), 2000}
	b.must(err)
	t.Cleanup(func() { b.must(ws.Close()) })
	return b
}

func (b *bench) must(err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

func (b *bench) put(name, text string) {
	b.must(os.MkdirAll(filepath.Dir(b.ws.Abs(name)), 0o755))
	b.must(os.WriteFile(b.ws.Abs(name), []byte(text), 0o644))
}

func (b *bench) prepare(name string, arguments args) (tool.Action, error) {
	encoded, err := json.Marshal(arguments)
	b.must(err)
	return b.tools[slices.IndexFunc(b.tools, func(t tool.Tool) bool { return t.Name == name })].Prepare(b.Context(), encoded)
}

// call returns a failure as text that starts with "error: ".
func (b *bench) call(name string, arguments args) (result tool.Result) {
	b.Helper()
	action, err := b.prepare(name, arguments)
	if err == nil {
		result, err = action.Run(b.Context(), tool.Call{Limit: b.limit})
	}
	if err != nil {
		return tool.Textf("error: %v", err)
	}
	if len(result.Text) > b.limit {
		b.Errorf("%s gave %d bytes", name, len(result.Text))
	}
	return result
}

func (b *bench) gives(name string, arguments args, want string) {
	b.Helper()
	if got := b.call(name, arguments).Text; got != want {
		b.Errorf("%s %.100v gave %q, want %q", name, arguments, got, want)
	}
}

func (b *bench) says(name string, arguments args, part string) {
	b.Helper()
	if got := b.call(name, arguments).Text; !strings.Contains(got, part) {
		b.Errorf("%s %.100v gave %q, want %q in it", name, arguments, got, part)
	}
}

// holds checks the whole tree, in which a folder has no text.
func (b *bench) holds(want map[string]string) {
	b.Helper()
	got := map[string]string{}
	b.must(fs.WalkDir(os.DirFS(b.ws.Root()), ".", func(name string, _ fs.DirEntry, err error) error {
		data, _ := os.ReadFile(b.ws.Abs(name))
		got[name] = string(data)
		return err
	}))
	if delete(got, "."); !maps.Equal(got, want) {
		b.Errorf("the workspace holds %q, want %q", got, want)
	}
}

func TestAdvertisedToolsStaySmall(t *testing.T) {
	size := 0
	for _, core := range newBench(t, nil).tools[:5] {
		size += len(core.Name) + len(core.Description) + len(core.Schema())
	}
	if t.Log(size, "bytes"); size > 2000 {
		t.Error("over 2,000 bytes")
	}
}
