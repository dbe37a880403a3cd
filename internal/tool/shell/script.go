package shell

import (
	_ "embed"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"belay/internal/cmdline"
	"belay/internal/git"
	"belay/internal/proc"
)

// An interpreter is the program that reads scripts.
type interpreter struct {
	name   string
	prefix []string
	// linger, put before a script, keeps it alive while a child started with & is.
	linger string
}

// gitFunction has git diff work on a copy of the index. That command refreshes
// the index whatever GIT_OPTIONAL_LOCKS says, and its lock would fail the user's
// git. With diff.autoRefreshIndex off it would list files that were only touched.
//
//go:embed git.bash
var gitFunction string

func (i interpreter) argv(script string) []string {
	if strings.Contains(i.prefix[0], "bash") && strings.Contains(script, "git") && strings.Contains(script, "diff") {
		script = strings.Join(strings.Fields(gitFunction), " ") + " " + script // on one line, so that errors name the script's own
	}
	return append(slices.Clip(i.prefix), script)
}

// Argv returns the arguments with which the shell runs a script.
func (s *Shell) Argv(script string) []string { return s.interpreter.argv(script) }

func posix(name, program string) interpreter {
	return interpreter{name: name, prefix: []string{program, "-c", "--"}, linger: "trap wait EXIT; "}
}

func findInterpreter(env proc.Env) interpreter {
	if runtime.GOOS == "windows" {
		return findOnWindows(env)
	}
	if _, err := env.LookPath("bash"); err == nil {
		return posix("bash", "bash")
	}
	return posix("POSIX sh", "sh")
}

// findOnWindows looks for bash beside git, since the one on the PATH is often
// WSL's, which sees other files.
func findOnWindows(env proc.Env) interpreter {
	if path, err := env.LookPath("git"); err == nil {
		for _, bin := range []string{"../../bin", "../../../bin"} {
			if bash, err := (proc.Env{"PATH=" + filepath.Join(path, bin)}).LookPath("bash"); err == nil {
				return posix("Git Bash", bash)
			}
		}
	}
	return interpreter{name: "PowerShell", prefix: []string{"powershell", "-NoProfile", "-NonInteractive", "-Command"}}
}

// calls returns the programs that a script starts. It has none if it is not Bash.
func calls(script string) []cmdline.Call {
	parsed, _ := cmdline.Parse(script, "", "")
	return parsed.Calls
}

// remoteCommands returns the words of each [git.IsRemote] command in a script.
func remoteCommands(script string) (commands [][]string) {
	for _, call := range calls(script) {
		argv := make([]string, len(call.Words))
		for i := range argv {
			argv[i] = call.Arg(i)
		}
		if git.IsRemote(argv) {
			commands = append(commands, argv)
		}
	}
	return commands
}

// leavesChild reports whether a script starts a command with &, and does not wait for it.
func leavesChild(script string) bool {
	if !strings.Contains(script, "&") {
		return false
	}
	parsed, _ := cmdline.Parse(script, "", "")
	return parsed.Detaches && !slices.ContainsFunc(parsed.Calls, func(call cmdline.Call) bool { return call.Name() == "wait" })
}

func changesFolder(script string) bool {
	if !strings.Contains(script, "cd") && !strings.Contains(script, "pushd") {
		return false
	}
	return slices.ContainsFunc(calls(script), func(call cmdline.Call) bool { return call.Name() == "cd" || call.Name() == "pushd" })
}
