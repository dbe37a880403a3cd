package policy

import (
	"cmp"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"go.yaml.in/yaml/v3"

	"belay/internal/cmdline"
	"belay/internal/config"
	"belay/internal/disk"
)

// An act is what the commands that fit some patterns do.
type act struct{ name, patterns string }

func commandActs() []act {
	return []act{
		{"commit", "git commit"},
		{"push", "git push"},
		{"pr", "gh pr {create,ready}, glab mr create, belay worktree pr"},
		{"merge", "git merge, gh pr merge, glab mr merge, belay worktree finish"},
		{"deploy", `{terraform,tofu,kubectl} apply, helm {install,upgrade}, pulumi up, {fly,flyctl,vercel,netlify,firebase,wrangler,serverless,cdk,sam} deploy,
			gcloud ** deploy, {make,just} deploy*, {npm,pnpm,yarn,bun} run deploy*, {pnpm,yarn} deploy*, deploy{,.*}`},
		{"release", `gh release create, {npm,pnpm,yarn,cargo,poetry,uv} publish, twine upload, gem push, docker push, goreleaser release,
			{make,just} release*, {npm,pnpm,yarn,bun} run release*, release{,.*}`},
		{"done", "belay board close"},
		{"build", "make, {go,cargo,docker,dotnet,gradle,gradlew,pnpm,yarn} build, {npm,pnpm,yarn,bun} run build*, mvn {package,install}, tsc"},
		{"recall", "belay memory {search,show}"},
		{"remember", "belay memory add, belay trail note, belay trail log add"},
	}
}

// commands returns the programs that the operation would start. Text that is
// not Bash is split at its operators, since a shell runs the lines before a mistake.
func (o *operation) commands() []cmdline.Call {
	if o.script.Calls != nil || o.Name != "Bash" {
		return o.script.Calls
	}
	o.script.Calls = []cmdline.Call{}
	for part := range strings.FieldsFuncSeq(o.arg("command"), func(r rune) bool { return strings.ContainsRune("\n;&|()", r) }) {
		script, _ := cmdline.Parse(part, o.Dir, o.UserHome)
		o.script.Calls = append(o.script.Calls, script.Calls...)
	}
	return o.script.Calls
}

// running returns the commands that fit any pattern, such as "gh pr create".
func (o *operation) running(patterns []string) (found []cmdline.Call) {
	for _, c := range o.commands() {
		inner := unwrapped(c)
		if slices.ContainsFunc(patterns, func(pattern string) bool {
			words := strings.Fields(pattern)
			return len(words) > 0 && fitsWord(words[0], inner.Name()) && fitsWords(words[1:], inner.Words[1:], false)
		}) {
			found = append(found, c)
		}
	}
	return found
}

// unwrapped sees through rtk, which runs a command to shorten its output.
func unwrapped(c cmdline.Call) cmdline.Call {
	if c.Name() == "rtk" && len(c.Words) > 1 {
		c.Words = c.Words[1:]
	}
	return c
}

// fitsWords reports whether the words begin as the patterns do. It passes over
// options, and over a word that follows one and so may be its value.
func fitsWords(patterns []string, words []cmdline.Word, afterOption bool) bool {
	if len(patterns) == 0 || len(words) == 0 {
		return len(patterns) == 0
	}
	word := words[0].Text
	isOption := strings.HasPrefix(word, "-")
	if patterns[0] == "**" {
		return fitsWords(patterns[1:], words, false) || fitsWords(patterns, words[1:], false)
	}
	return isOption == strings.HasPrefix(patterns[0], "-") && fitsWord(patterns[0], word) && fitsWords(patterns[1:], words[1:], false) ||
		(isOption || afterOption) && fitsWords(patterns, words[1:], isOption && !strings.Contains(word, "="))
}

func fitsWord(pattern, word string) bool {
	return doublestar.MatchUnvalidated(strings.ToLower(pattern), strings.ToLower(word))
}

func spell(c cmdline.Call) string {
	words := make([]string, len(c.Words))
	for i, word := range c.Words {
		words[i] = word.Text
	}
	return strings.Join(words, " ")
}

// named returns an operation for each file that a command says it will change.
func (o *operation) named() (files []*operation) {
	add := func(word cmdline.Word, dir string, removes bool) {
		paths := []string{word.Path(dir)}
		if word.Glob && paths[0] != "" {
			paths, _ = doublestar.FilepathGlob(word.Path(config.EscapePattern(filepath.ToSlash(dir))), doublestar.WithNoFollow())
		}
		for _, file := range paths {
			_, missing := os.Lstat(file)
			if file == "" || strings.HasPrefix(file, "/dev/") || missing != nil && removes {
				continue
			}
			if removes { // a link itself goes
				file = filepath.Join(disk.Canonical(filepath.Dir(file)), filepath.Base(file))
			} else {
				file = disk.Canonical(file)
			}
			named := o.fileOperation(file, missing != nil)
			named.removed, files = removes, append(files, named)
		}
	}
	for _, redirect := range o.script.Redirects {
		if redirect.Write {
			add(redirect.File, redirect.Dir, false)
		}
	}
	for _, c := range o.commands() {
		c = unwrapped(c)
		for _, i := range c.Changes() {
			word, last := c.Words[i], i == len(c.Words)-1
			word.Text = strings.TrimPrefix(word.Text, "of=")
			if info, err := os.Stat(word.Path(c.Dir)); err == nil && info.IsDir() && last && cmdline.Among(c.Name(), "cp mv ln install") {
				word.Text = path.Join(word.Text, path.Base(c.Arg(i-1)))
			}
			add(word, c.Dir, c.Removes(i))
		}
	}
	return files
}

// printed returns the project's files that a command prints. Codex has no other way to read one.
func (o *operation) printed() (paths []string) {
	for _, c := range o.running([]string{"{cat,head,tail,nl,bat}", "sed -n"}) {
		c = unwrapped(c)
		for _, i := range c.Operands() {
			file := c.Words[i].Path(c.Dir)
			if info, err := os.Stat(file); err != nil || info.IsDir() {
				continue
			}
			if path, inside := o.fileOperation(disk.Canonical(file), false).path(); inside {
				paths = append(paths, path)
			}
		}
	}
	return paths
}

// movesHead reports whether the operation has git bring files into line with a commit.
func (o *operation) movesHead() bool {
	return !o.is("commit") && o.running([]string{"git {checkout,switch,pull,merge,rebase,reset,restore,stash,worktree}", "gh pr {checkout,merge}"}) != nil
}

// kubeContexts returns the context of each kubectl and helm command.
func (o *operation) kubeContexts() (contexts []string) {
	chosen := ""
	for _, c := range o.running([]string{"{kubectl,helm,kubectx}"}) {
		c = unwrapped(c)
		if c.Name() == "kubectx" || c.Arg(1) == "config" && c.Arg(2) == "use-context" {
			chosen = c.Arg(len(c.Words) - 1)
			continue
		}
		named := cmp.Or(optionValue(c, "--context"), optionValue(c, "--kube-context"), chosen)
		if named == "" && !c.Altered && optionValue(c, "--kubeconfig") == "" && !strings.Contains(o.arg("command"), "KUBECONFIG") {
			named = o.currentKubeContext()
		}
		contexts = append(contexts, cmp.Or(named, "unknown"))
	}
	return contexts
}

func optionValue(c cmdline.Call, option string) (value string) {
	for i, word := range c.Words {
		if word.Text == option {
			value = c.Arg(i + 1)
		} else if attached, found := strings.CutPrefix(word.Text, option+"="); found {
			value = attached
		}
	}
	return value
}

// currentKubeContext follows kubectl: the first file that names a context decides.
func (o *operation) currentKubeContext() string {
	for _, file := range filepath.SplitList(cmp.Or(o.Env.Get("KUBECONFIG"), filepath.Join(o.UserHome, ".kube", "config"))) {
		var settings struct {
			Current string `yaml:"current-context"`
		}
		text, _ := disk.ReadBounded(file, maxVerdict)
		if yaml.Unmarshal([]byte(text), &settings) == nil && settings.Current != "" {
			return settings.Current
		}
	}
	return ""
}
