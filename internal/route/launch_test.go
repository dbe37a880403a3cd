package route

import (
	"context"
	"strings"
	"testing"
)

func TestAModelIsLaunchedOnceAndOnlyToAnswer(t *testing.T) {
	w := newWorld(t)
	w.serve("127.0.0.1:7", sayCounted("hi", `{}`))
	r := w.router(`{"model":"llamacpp/m","models":{"llamacpp/m":{"launch":["serve","{port}"]}}}`, "OPENAI_API_KEY=mine", "LANG=C")
	launches := 0
	r.opts.Launch = func(_ context.Context, l Launch) (Launched, error) {
		launches++
		want(t, "environment", strings.Join(l.Env, " "), "LANG=C")
		return Launched{Address: "127.0.0.1:7", Key: "made"}, nil
	}
	_, id, _ := r.Identify(t.Context(), "")
	checkups, _ := r.tableOn("").Health(t.Context())
	want(t, "the model", id+" "+checkups[0].Model+checkups[0].Problem, "m llamacpp/m")
	if _, err := r.Model(WithoutLaunch(t.Context()), ""); err == nil {
		t.Error("a model without a server was returned")
	}
	want(t, "launches and connections to describe it", launches+len(w.dialed), 0)
	for _, name := range []string{"", "large"} {
		m, err := r.Model(t.Context(), name)
		if err != nil {
			t.Fatal(err)
		}
		w.mustAsk(m)
	}
	want(t, "launches, and looks before a request", launches, 1+2)
	want(t, "key", w.requests()[0].header.Get("Authorization"), "Bearer made")
}

func TestAWrongLaunchCommandIsExplained(t *testing.T) {
	for profile, advice := range map[string]string{
		`"openai/m":{"launch":["serve","{port}"]}`: "PROVIDER/MODEL",
		`"vllm/m":{"launch":["serve {port}"]}`:     "list of words",
		`"vllm/m":{"launch":["serve","8000"]}`:     "write {port}",
	} {
		_, err := newWorld(t).router(`{"provider":"echo","models":{`+profile+`}}`).Model(t.Context(), "")
		if err == nil || !strings.Contains(err.Error(), advice) {
			t.Errorf("%s: %v", profile, err)
		}
	}
}
