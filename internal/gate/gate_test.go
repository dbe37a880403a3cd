package gate

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"belay/internal/config"
	"belay/internal/tool"
)

func TestHeadlessRunsNameTheFlag(t *testing.T) {
	options := trusted(t)
	options.Interactive = false
	for _, c := range []struct {
		access     tool.Access
		text, flag string
	}{
		{0, "edit x", "--allow-write"},
		{0, "fetch a.test", "--allow-network"},
		{0, "ls | wc > x", "--allow-shell --allow-write"},
		{tool.Shell, "git ls-remote", "--allow-network"},
		{tool.Shell | tool.Network, "git pull", "--allow-write"},
		{everything, "git push origin main", "--allow 'shell(git push)'"},
		{everything, "git push origin +main", "--allow 'shell(git push origin +main)'"},
		{everything, "git push https://a.test/r main", "--allow 'shell(git push https://a.test/r)'"},
		{everything, "edit .git/config", ""},
	} {
		options.Access = c.access
		if d := open(t, options).Decide(t.Context(), request(c.text)); d.Verdict != Deny || d.Flag != c.flag || d.Outside {
			t.Errorf("%s: %+v, want %s", c.text, d, c.flag)
		}
	}
}

func TestOnlyPlainRemoteCallsLeaveTheSandbox(t *testing.T) {
	options := trusted(t)
	options.Access, options.Allow = tool.Network, []string{"shell(git push)"}
	g := open(t, options)
	for text, want := range map[string]bool{
		"git push -u origin main 2>&1": true, "git fetch && git pull": true, "gh pr view 1": true,
		"git push; make": false, "git push | cat": false, "git -C pkg push": false, "./git fetch": false, "git fetch $(make)": false,
		"git fetch --upload-pack=make": false, "git fetch > x": false, "make": false,
	} {
		if d := g.Decide(t.Context(), request(text)); d.Verdict != Allow || d.Outside != want {
			t.Errorf("%s: %+v", text, d)
		}
	}
	must(t, g.Deny("network"))
	expect(t, g, Deny, "git push\ngh pr view 1")
}

func TestWithoutASandboxEachCommandAsks(t *testing.T) {
	options := trusted(t)
	options.Sandboxed, options.Allow = nil, []string{"shell(ls)"}
	g := open(t, options)
	expect(t, g, Ask, "edit x")
	if d := g.Decide(t.Context(), request("ls")); d.Verdict != Ask || d.Rules != nil || g.Profile() != "" {
		t.Errorf("%+v", d)
	}
	options.Interactive, options.Access = false, tool.Write|tool.Shell
	if d := open(t, options).Decide(t.Context(), request("ls")); d.Verdict != Deny || d.Flag != "--sandbox off" {
		t.Errorf("%+v", d)
	}
	options.SandboxOff = true
	g = open(t, options)
	expect(t, g, Allow, "ls")
	expect(t, g, Deny, "git push\necho x > .git/hooks/pre-commit\ncp x .belay/config.json")
	must(t, g.SetMode(Review))
	expect(t, g, Deny, "ls")
}

func TestModesBoundWhatIsGranted(t *testing.T) {
	options := trusted(t)
	options.Permissions.Profile, options.Allow = "full", []string{"shell(git push)"}
	g := open(t, options)
	must(t, g.SetMode("Plan"))
	expect(t, g, Allow, "read x\nfetch a.test")
	expect(t, g, Deny, "edit x\nls")
	must(t, g.SetMode(Review))
	expect(t, g, Allow, "go vet 2>/dev/null\ngh pr diff 1")
	expect(t, g, Deny, "edit x\nls > x\ngit push\ngit pull\ngit fetch")
	if g.Access().Has(tool.Write) || g.Permits(tool.Write) || !g.Permits(tool.Shell) || !g.Confined() {
		t.Error("review does not hold the workspace read-only")
	}
	if must(t, g.SetMode(Coding)); g.Confined() || g.SetMode("sleepy") == nil {
		t.Error("the full profile is confined, or any mode is taken")
	}
}

func TestTheUserChangesPermissionsMidSession(t *testing.T) {
	options := trusted(t)
	options.Permissions = config.Permissions{Allow: []config.Rule{"shell(ls)"}, Deny: []config.Rule{"shell(rm)"}}
	g := open(t, options)
	must(t, g.Deny("write"))
	expect(t, g, Deny, "edit x\nls > x")
	must(t, g.Allow("write", "shell(rm)"))
	expect(t, g, Allow, "edit x")
	expect(t, g, Deny, "rm x")
	must(t, g.SetProfile(ReadOnly))
	expect(t, g, Deny, "edit x\nls\nfetch a.test")
	must(t, g.Allow("shell"))
	expect(t, g, Allow, "ls")
	want := "profile  readonly\nmode     default\nwrite    denied\nshell    allowed\nnetwork  denied\ndeny     shell(rm)\nallow    shell\n"
	if g.Access() != tool.Shell || g.Describe() != want {
		t.Errorf("access is %s, and the state:\n%s", g.Access(), g.Describe())
	}
}

func TestAChildNeverHoldsMoreThanItsParent(t *testing.T) {
	parent := open(t, trusted(t))
	reader, worker := parent.Child(0), parent.Child(everything)
	expect(t, reader.Child(everything), Deny, "edit x\nls\nfetch a.test")
	expect(t, worker, Allow, "edit x\nls")
	must(t, parent.SetMode(Plan))
	must(t, worker.SetMode(Coding))
	expect(t, worker, Deny, "edit x\nls")
}

func TestBrokenRulesRefuseTheStartAndKeepTheLastGoodOnes(t *testing.T) {
	options := trusted(t)
	for _, text := range []string{"", "rm", "Bash(rm)", "shell(rm", "shell()", "shell(a && b)", "shell(git:*)", `shell("a)`, "read([a)", "host(https://a.test)"} {
		options.Allow = []string{text}
		if _, err := New(options); err == nil || !strings.Contains(err.Error(), "is not a rule") {
			t.Errorf("%q: %v", text, err)
		}
	}
	var now config.Permissions
	var broken error
	warnings := 0
	options.Allow, options.Warn = nil, func(error) { warnings++ }
	options.Reload = func() (config.Permissions, error) { return now, broken }
	g := open(t, options)
	now.Deny = []config.Rule{"shell(ls)"}
	expect(t, g, Deny, "ls")
	now, broken = config.Permissions{}, errors.New("line 3")
	expect(t, g, Deny, "ls\nls")
	broken = nil
	if expect(t, g, Allow, "ls"); warnings != 1 {
		t.Errorf("%d warnings", warnings)
	}
}

func TestChecksOnlyTightenAndFailClosed(t *testing.T) {
	g := open(t, trusted(t))
	g.AddCheck(func(_ context.Context, r Request) ([]Finding, error) {
		switch r.Script.Calls[0].Name() {
		case "fails":
			return nil, errors.New("no answer")
		case "crashes":
			panic("bug")
		case "asks":
			return []Finding{{Verdict: Ask, Reason: "Sure?"}}, nil
		}
		return []Finding{{Verdict: Allow}}, nil
	})
	expect(t, g, Allow, "ls")
	expect(t, g, Ask, "asks\ngit push")
	expect(t, g.Child(everything), Deny, "fails\ncrashes\nasks > ../x")
}

func TestADenialHoldsHoweverAnAccentIsSpelt(t *testing.T) {
	const joined, apart = "caf\u00e9/menu", "CAFE\u0301/menu"
	for pattern, file := range map[string]string{joined: apart, apart: joined} {
		if !(rule{verdict: Deny, patterns: []string{pattern}}).coversPath(file) {
			t.Errorf("%+q does not cover %+q", pattern, file)
		}
	}
}

func TestDeniedListsWhatTheRulesNameAsItIsNow(t *testing.T) {
	t.Parallel()
	options := trusted(t)
	options.Permissions.Deny = []config.Rule{"read(Private/)", "read(x)", "read({build/*.key,none})", "read(~/.net*)", "read(up)", "write(pkg)"}
	denied := open(t, options).Denied()
	for _, want := range []string{".netrc project/docs/private project/x", ".netrc project/build/new.key project/docs/private project/x"} {
		if got := filepath.ToSlash(strings.ReplaceAll(strings.Join(denied(), " "), options.Home+string(filepath.Separator), "")); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
		must(t, os.WriteFile(filepath.Join(options.Root, "build", "new.key"), nil, 0o600))
	}
}

func TestANewConversationKeepsWhatTheFlagsAllow(t *testing.T) {
	t.Parallel()
	options := trusted(t)
	options.Allow = []string{"host(flag.test)", "host(withdrawn.test)"}
	first, second := open(t, options), open(t, options)
	must(t, errors.Join(first.Allow("host(typed.test)"), first.Deny("host(withdrawn.test)")))
	second.Inherit(first)
	expect(t, second, Allow, "fetch flag.test")
	expect(t, second, Ask, "fetch typed.test")
	expect(t, second, Deny, "fetch withdrawn.test")
}
