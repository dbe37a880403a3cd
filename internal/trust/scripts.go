package trust

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"belay/internal/disk"
	"belay/internal/secret"
	"belay/internal/workspace"
)

const (
	// maxScripts bounds how far scripts that name other scripts are followed.
	maxScripts = 256
	// maxScriptText is the largest script that is shown and searched.
	maxScriptText = 256 << 10
)

// A script is a file of the repository that a command would run.
type script struct {
	path, text string
	sum        [sha256.Size]byte
}

func (s script) unshown() string { return fmt.Sprintf("not shown; SHA-256 %x", s.sum) }

// A tracer finds scripts by the words that name them. It reads no syntax, so it
// serves every language and errs toward binding too much.
type tracer struct {
	root  *os.Root
	seen  map[string]bool
	found []script
}

func filesBehind(dir string, item Item) []script {
	var named []string
	if item.Files != nil {
		named = item.Files()
	}
	if item.Commands == nil && named == nil {
		return nil
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return []script{{path: ".", text: err.Error()}}
	}
	defer root.Close()
	t := &tracer{root: root, seen: map[string]bool{}}
	for _, command := range item.Commands {
		t.command(command)
	}
	for i := 0; i < len(t.found) && len(t.found) < maxScripts; i++ {
		if s := t.found[i]; !strings.Contains(s.path, "node_modules/") {
			t.mentions(s)
		}
	}
	for _, name := range named {
		s := t.read(name)
		if !isScriptName(name) && path.Ext(name) != ".md" {
			s.text = s.unshown()
		}
		t.keep(s)
	}
	return t.found
}

func words(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(" \t\r\n\"'`;&|()<>[],=", r) })
}

// command binds what a command line names, and what its task runner would read.
func (t *tracer) command(line string) {
	dirs := []string{"."}
	all := words(line)
	for i, word := range all {
		previous := all[max(i-1, 0)]
		switch previous {
		case "cd", "-C", "--prefix", "--directory":
			dirs = append(dirs, t.locate(dirs, word)...)
		case "-m":
			module := strings.ReplaceAll(word, ".", "/")
			t.add(dirs, module+".py", false)
			t.add(dirs, module+"/__main__.py", false)
		}
		if i > 1 && all[i-2] == "go" && previous == "run" {
			for _, dir := range t.locate(dirs, word) {
				sources, _ := fs.Glob(t.root.FS(), path.Join(dir, "*.go"))
				for _, source := range sources {
					t.add([]string{"."}, source, true)
				}
			}
		}
		t.add(dirs, word, i > 0 && isInterpreter(previous))
	}
	for _, word := range all {
		for _, file := range taskFiles(path.Base(word)) {
			t.add(dirs, file, true)
		}
	}
	// A quoted path may hold spaces.
	for part := range strings.FieldsFuncSeq(line, func(r rune) bool { return r == '"' || r == '\'' }) {
		t.add(dirs, part, false)
	}
}

// mentions binds the scripts that a script names.
func (t *tracer) mentions(s script) {
	dirs := []string{".", path.Dir(s.path)}
	previous := ""
	for _, word := range words(s.text) {
		switch {
		case len(t.found) >= maxScripts:
			return
		case path.Ext(s.path) == ".py" && (previous == "import" || previous == "from"):
			t.add(dirs, strings.TrimLeft(strings.ReplaceAll(word, ".", "/"), "/")+".py", false)
		case strings.HasPrefix(word, ".") && path.Ext(path.Base(word)) == "" && (previous == "require" || previous == "from"):
			t.add(dirs, word+path.Ext(s.path), false)
			t.add(dirs, word+"/index"+path.Ext(s.path), false)
		case isInterpreter(previous) || isScriptName(word) || strings.Contains(word, "/"):
			t.add(dirs, word, isInterpreter(previous))
		}
		previous = word
	}
}

// locate lists the places in the repository that a word may mean. A variable
// at its start, such as $CLAUDE_PROJECT_DIR, is taken for one of dirs.
func (t *tracer) locate(dirs []string, word string) (places []string) {
	word = strings.TrimPrefix(strings.ReplaceAll(word, `\`, "/"), filepath.ToSlash(t.root.Name())+"/")
	if strings.HasPrefix(word, "$") || strings.HasPrefix(word, "%") {
		_, word, _ = strings.Cut(word, "/")
	}
	for _, dir := range dirs {
		if place := path.Join(dir, word); fs.ValidPath(place) {
			places = append(places, place)
		}
	}
	return places
}

// add binds the file that word names, if it is a program or is sure to be run.
// Data that a command merely reads may change freely.
func (t *tracer) add(dirs []string, word string, isRun bool) {
	for _, name := range t.locate(dirs, word) {
		if t.seen[name] {
			continue
		}
		info, err := t.root.Stat(name)
		if err != nil {
			// A link out of the repository is bound by where it leads.
			if target, err := t.root.Readlink(name); err == nil {
				t.keep(script{path: name, text: "link to " + target, sum: sha256.Sum256([]byte(target))})
			}
		} else if info.Mode().IsRegular() && (isRun || isScriptName(name) || info.Mode()&0o111 != 0) {
			t.keep(t.read(name))
		}
	}
}

func (t *tracer) keep(s script) {
	t.seen[s.path] = true
	t.found = append(t.found, s)
}

func (t *tracer) read(name string) script {
	s := script{path: name}
	file, err := t.root.Open(name)
	if err != nil {
		s.text = "unreadable"
		return s
	}
	defer file.Close()
	sum := sha256.New()
	head, headErr := io.ReadAll(io.TeeReader(io.LimitReader(file, maxScriptText), sum))
	rest, restErr := io.Copy(sum, file)
	sum.Sum(s.sum[:0])
	resolved, _ := filepath.EvalSymlinks(filepath.Join(t.root.Name(), name))
	if cmp.Or(headErr, restErr) != nil || rest > 0 || workspace.IsBinary(head) || secret.IsFile(name) || secret.IsFile(resolved) {
		s.text = s.unshown()
		return s
	}
	s.text = disk.Text(head)
	if path.Base(name) == "package.json" {
		// Only the scripts run, and the rest changes with every new dependency.
		var manifest map[string]json.RawMessage
		if json.Unmarshal([]byte(s.text), &manifest) == nil {
			_, s.text = normal(manifest["scripts"])
			s.sum = sha256.Sum256([]byte(s.text))
		}
	}
	return s
}

func isScriptName(name string) bool {
	return slices.Contains([]string{
		".sh", ".bash", ".zsh", ".fish", ".ps1", ".bat", ".cmd", ".exe", ".py", ".rb", ".pl", ".php", ".lua", ".awk",
		".js", ".mjs", ".cjs", ".ts", ".mts", ".cts", ".go", ".jar", ".mk",
	}, strings.ToLower(path.Ext(name)))
}

func isInterpreter(word string) bool {
	return slices.Contains([]string{
		"sh", "bash", "zsh", "dash", "source", "exec", "python", "python3", "node", "ruby", "perl", "php",
	}, path.Base(word))
}

// taskFiles names the files that say what a task runner does.
func taskFiles(runner string) []string {
	switch runner {
	case "npm", "pnpm", "yarn", "bun":
		return []string{"package.json"}
	case "make":
		return []string{"GNUmakefile", "makefile", "Makefile"}
	case "just":
		return []string{"justfile", "Justfile", ".justfile"}
	case "task":
		return []string{"Taskfile.yml", "Taskfile.yaml"}
	}
	return nil
}
