package route

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"testing"
)

func TestASavedKeyIsPrivateAndStaysWithItsAddress(t *testing.T) {
	w := newWorld(t)
	w.serve("box:80", pages(map[string]string{"/v1/models": `{"data":[{"id":"m"}]}`}))
	path := filepath.Join(w.home, "auth.json")
	want(t, "write", os.WriteFile(path, nil, 0o644), nil)
	done, err := w.router(box).Login(t.Context(), Custom, " key\r\n")
	want(t, "error", err, nil)
	want(t, "login", done, Login{Path: path})
	want(t, "checked with", w.requests()[0].header.Get("Authorization"), "Bearer key")
	if info, _ := os.Stat(path); runtime.GOOS != "windows" {
		want(t, "mode", info.Mode().Perm(), 0o600)
	}
	for settings, source := range map[string]string{`{}`: path, box: path, `{"baseUrl":"http://other/v1","model":"m"}`: ""} {
		status, id, _ := w.router(settings, "OPENAI_API_KEY=o").Identify(t.Context(), "")
		want(t, settings, status.Name+"/"+id+" "+status.KeySource, "custom/m "+source)
	}
}

func TestARefusedKeyIsNotSaved(t *testing.T) {
	w := newWorld(t)
	w.serve("box:80", refuse(401, "", "no"))
	r := w.router(box)
	_, err := r.Login(t.Context(), Custom, "key")
	want(t, "refused", errors.Is(err, ErrKeyRefused), true)
	want(t, "keys", len(r.Keys()), 0)
}

func TestAnOfflineLoginCountsAtOnceUntilLogout(t *testing.T) {
	r := newWorld(t).router(`{}`, "XAI_API_KEY=x")
	done, _ := r.Login(t.Context(), "xai", "saved")
	want(t, "warnings", done.Unchecked != "" && done.ShadowedBy == "XAI_API_KEY", true)
	_, _ = r.Login(t.Context(), "groq", "saved")
	status, _, _ := r.Identify(t.Context(), "")
	want(t, "after login", status.Name, "groq")
	removed, _ := r.Logout("groq")
	want(t, "removed", slices.Equal(removed, []string{"groq"}), true)
	status, _, _ = r.Identify(t.Context(), "")
	want(t, "after logout", status.Name+" "+status.KeySource, "xai XAI_API_KEY")
}

func TestAnUnreadableKeyFileIsReportedAndKept(t *testing.T) {
	for content, problem := range map[string]string{`{"providers":{"xai":{"key":"k"`: "damaged", `{"version":2}`: "later belay"} {
		w := newWorld(t)
		path := filepath.Join(w.home, "auth.json")
		want(t, "write", os.WriteFile(path, []byte(content), 0o600), nil)
		_, err := w.router(`{}`).Model(t.Context(), "")
		wantError(t, err, path, problem)
		_, err = w.router(`{}`).Login(t.Context(), "xai", "new")
		wantError(t, err, problem)
		kept, _ := os.ReadFile(path)
		want(t, "content", string(kept), content)
	}
}
