package peer

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"belay/internal/cmdline"
	"belay/internal/disk"
	"belay/internal/hook"
	"belay/internal/plainjson"
)

const (
	// marker is the description by which belay knows a file as its own.
	marker         = "managed by belay"
	pluginManifest = `{"name": "belay", "description": "` + marker + `"}` + "\n"
)

// A Hook has an agent run "belay COMMAND --for NAME" at every one of an event.
type Hook struct {
	Event hook.Event
	// Command is plain words, such as "policy hook". It tells one hook from another.
	Command string
	Seconds int
}

// ending is what the hook's command line ends with, wherever the program is.
func (h Hook) ending(n Name) string { return " " + h.Command + " --for " + string(n) }

func (h Hook) key(n Name) string {
	if n == Copilot && h.Event == hook.Stop {
		return "agentStop"
	} else if n == Copilot {
		return strings.ToLower(string(h.Event[:1])) + string(h.Event[1:])
	}
	return string(h.Event)
}

// An entry is one item of an event's list: for Copilot a command, and for the others a group of them.
type entry struct {
	Type       string  `json:"type,omitempty"`
	Command    string  `json:"command,omitempty"`
	Timeout    int     `json:"timeout,omitempty"`
	Bash       string  `json:"bash,omitempty"`
	TimeoutSec int     `json:"timeoutSec,omitempty"`
	Hooks      []entry `json:"hooks,omitempty"`
}

func (h Hook) entry(n Name, program string) json.RawMessage {
	quoted := cmdline.Quote(program)
	if n == Copilot {
		return plainjson.Text(entry{Type: "command", Bash: quoted + h.ending(n), TimeoutSec: h.Seconds}, "")
	}
	return plainjson.Text(entry{Hooks: []entry{{Type: "command", Command: quoted + h.ending(n), Timeout: h.Seconds}}}, "")
}

// runs reports whether e has a command with that ending, and whether it has nothing else.
func (e entry) runs(ending string) (found, alone bool) {
	found = strings.HasSuffix(e.Bash, ending) || slices.ContainsFunc(e.Hooks, func(e entry) bool { return strings.HasSuffix(e.Command, ending) })
	return found, len(e.Hooks) <= 1
}

// A hookFile keeps entries unread, so that those a user has added stay as they are.
type hookFile struct {
	Version     int                          `json:"version,omitempty"`
	Description string                       `json:"description"`
	Hooks       map[string][]json.RawMessage `json:"hooks"`
}

// readHooks returns the agent's hook file, or a new one.
func (a Agent) readHooks() (file hookFile, ours bool) {
	text, err := disk.ReadText(a.HookFile)
	_, notLink := os.Readlink(a.HookFile)
	if errors.Is(err, fs.ErrNotExist) {
		file.Description, err = marker, nil
		if a.Name == Copilot {
			file.Version = 1
		}
	} else if err == nil {
		err = json.Unmarshal([]byte(text), &file)
	}
	if file.Hooks == nil {
		file.Hooks = map[string][]json.RawMessage{}
	}
	return file, err == nil && notLink != nil && file.Description == marker
}

// find returns the place of a hook in its event's list, or -1, and whether the entry is that hook's alone.
func (f hookFile) find(n Name, h Hook) (at int, alone bool) {
	for i, raw := range f.Hooks[h.key(n)] {
		var e entry
		_ = json.Unmarshal(raw, &e) // what does not parse is not belay's
		if found, alone := e.runs(h.ending(n)); found {
			return i, alone
		}
	}
	return -1, false
}

// AddHooks gives the agent these hooks, beside any others of belay's. In a file
// that belay did not make it changes nothing, and says what to add.
func (s *Setup) AddHooks(a Agent, hooks ...Hook) {
	file, ours := a.readHooks()
	for _, h := range hooks {
		key, wanted := h.key(a.Name), h.entry(a.Name, s.Program)
		switch at, alone := file.find(a.Name, h); {
		case at >= 0 && (!ours || !alone):
			s.Note(Fine, a.HookFile, "the %s hook, added by hand", key)
		case !ours:
			s.Note(Manual, a.HookFile, "not belay's, so left alone; add to its hooks.%s list: %s", key, strings.TrimSpace(string(wanted)))
		case at >= 0:
			file.Hooks[key][at] = wanted // Codex trusts a hook by its place
		default:
			file.Hooks[key] = append(file.Hooks[key], wanted)
		}
	}
	if ours {
		s.Write(a.HookFile, string(plainjson.Text(file, "  ")), "belay's hooks")
	}
	if ours && a.Name == Claude {
		s.Write(a.manifest(), pluginManifest, "the plugin that holds them")
	}
	if a.Name == Codex && !a.codexTrusts(hooks) {
		s.Note(Manual, a.HookFile, "Codex skips a hook until you trust it: start codex, type /hooks, and trust belay's")
	}
}

// RemoveHooks takes these hooks from each agent, and with the last one its
// file. The copy of the program goes once no agent at all runs it.
func (s *Setup) RemoveHooks(agents []Agent, hooks ...Hook) {
	needed := false
	for _, a := range agents {
		needed = s.removeHooks(a, hooks) || needed
	}
	if !needed {
		s.Remove(s.Program, filepath.Dir(filepath.Dir(s.Program)), "the copy of belay that hooks ran")
	}
}

// removeHooks reports whether the agent still runs belay.
func (s *Setup) removeHooks(a Agent, hooks []Hook) bool {
	file, ours := a.readHooks()
	removed := false
	for _, h := range hooks {
		key := h.key(a.Name)
		if at, alone := file.find(a.Name, h); ours && alone {
			file.Hooks[key], removed = slices.Delete(file.Hooks[key], at, at+1), true
			if len(file.Hooks[key]) == 0 {
				delete(file.Hooks, key)
			}
		} else if at >= 0 {
			s.Note(Manual, a.HookFile, "its %s hook was added by hand; remove it yourself", key)
		}
	}
	rest := string(plainjson.Text(file, "  "))
	switch {
	case removed && len(file.Hooks) > 0:
		s.Write(a.HookFile, rest, "the hooks that remain")
	case removed:
		if a.Name == Claude {
			s.Remove(a.manifest(), a.Dir, "belay's plugin")
		}
		s.Remove(a.HookFile, a.Dir, "belay's hooks")
	}
	return strings.Contains(rest, " --for "+string(a.Name))
}

func (a Agent) manifest() string {
	return filepath.Join(plugin(a.Dir), ".claude-plugin", "plugin.json")
}

// codexTrusts reports whether the user has answered Codex's question about a
// hook of each of these events. Only Codex can tell if the answer still holds.
func (a Agent) codexTrusts(hooks []Hook) bool {
	settings, _ := disk.ReadText(filepath.Join(a.Dir, "config.toml"))
	settings = strings.ReplaceAll(settings, "_", "") // it writes SessionStart as session_start
	return !slices.ContainsFunc(hooks, func(h Hook) bool {
		return !strings.Contains(settings, "hooks.json:"+strings.ToLower(string(h.Event))+":")
	})
}
