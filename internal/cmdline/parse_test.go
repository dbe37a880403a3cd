package cmdline

import (
	"reflect"
	"strings"
	"testing"
)

// outline lists the calls that are not mere wrappers, with ? after what is unknown.
func outline(script Script) string {
	var calls []string
	for _, c := range script.Calls {
		var words []string
		for _, word := range c.Words {
			words = append(words, word.Text+map[bool]string{true: "?"}[word.Unknown])
		}
		if !c.Wrapper {
			calls = append(calls, strings.Join(words, " "))
		}
	}
	return strings.Join(calls, "; ")
}

func TestEveryPartIsFound(t *testing.T) {
	for text, want := range map[string]string{
		`a | b && c || d; e & f`:                      `a; b; c; d; e; f`,
		"a $(b `c`) <(d) ${x:-$(e)} > $(f)":           "f; c; b `c`?; d; e; a $(b `c`)? /dev/fd/63 ${x:-$(e)}?",
		`if a; then b; fi; for x in $(c); do d; done`: `a; b; c; d`,
		`f() { a; }; [[ $(b) ]]; export X=$(c)`:       `a; b; c`,
		"cat <<E\n$(a)\nE":                            `a; cat`,
		"cat <<'E'\n$(a)\nE":                          `cat`,
		`\r"m" 'x y' $'\x41' {b,c}d ~/e`:              `rm x y A bd cd /home/e`,
		`env -u A B=1 timeout -s 9 5 nice -n1 a -x`:   `a -x`,
		`xargs -0n 1 a`:                               `a …?`,
		`xargs -I% sh -c 'a %'`:                       `…?`,
		`bash -lc "a; sh -c 'b c'"`:                   `a; b c`,
		"bash <<'E'\na\nE":                            `a`,
		`a | sh`:                                      `a; …?`,
		`sh script.sh; command -v a`:                  `sh script.sh; command -v a`,
		`eval a b; eval "$x"; trap 'c' EXIT`:          `a b; …?; c`,
		`trap - - -; trap - INT; trap -- a INT`:       `trap - - -; trap - INT; a`,
		`git -C sub --no-pager log`:                   `git log`,
		`git -c alias.x=push x`:                       `git …?`,
		`find a -name '*.o' -exec b {} +`:             `find a -name *.o -exec b {} +; b a/**/*.o`,
		`find -delete -name x`:                        `find -delete -name x; rm -r .`,
		`d=out; a $d "${d}/x"`:                        `a out out/x`,
		`d=out; read d; a $d`:                         `read d; a $d?`,
		`b && d=out; a $d`:                            `b; a $d?`,
		`HOME=/x; a $HOME`:                            `a /x`,
	} {
		script, err := Parse(text, "/work", "/home")
		if got := outline(script); err != nil || got != want {
			t.Errorf("%s\n got %s, %v\nwant %s", text, got, err, want)
		}
	}
}

func TestTheFolderIsFollowedOrUnknown(t *testing.T) {
	dir := t.TempDir()
	for text, want := range map[string]string{
		"cd new && a": dir + "/new", "(cd /); a": dir, "cd / | b; a": dir, "cd / || exit; a": "/", "git -C / a": "/",
		"cd new; a": "", "cd $x && a": "", "if b; then cd /; fi; a": "", "cd - && a": "", "env -C / a": "",
	} {
		script, _ := Parse(text, dir, "")
		if got := script.Calls[len(script.Calls)-1].Dir; strings.ReplaceAll(got, `\`, "/") != strings.ReplaceAll(want, `\`, "/") {
			t.Errorf("%s ends in %q, want %q", text, got, want)
		}
	}
}

func TestPlainHoldsOnlyLiteralLists(t *testing.T) {
	script, _ := Parse(`a "b c" 2>&1 && d; e`, "", "")
	if want := [][]string{{"a", "b c"}, {"d"}, {"e"}}; !reflect.DeepEqual(script.Plain, want) {
		t.Errorf("got %q", script.Plain)
	}
	for _, text := range []string{"a | b", "a > b", "a &", "X=1 a", "a $x", "a *", "a {b,c}", "a ~", "(a)", "a `b`", "a <(b)"} {
		if script, _ := Parse(text, "", "/home"); script.Plain != nil {
			t.Errorf("%s is plain", text)
		}
	}
}

func TestHugeCommandsAreRefused(t *testing.T) {
	for _, text := range []string{
		strings.Repeat("a ", longestText), strings.Repeat("a;", mostCalls+1), strings.Repeat("env ", 100) + "a", "a " + strings.Repeat("{1..200}", 2),
	} {
		if _, err := Parse(text, "", ""); err == nil {
			t.Errorf("%.20s… was read", text)
		}
	}
}
