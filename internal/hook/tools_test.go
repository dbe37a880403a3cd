package hook

import (
	"encoding/json"
	"testing"
)

func TestACallIsTranslatedAndComesBackTheSame(t *testing.T) {
	for _, test := range []struct{ tool, ours, name, theirs string }{
		{"run_shell", `{"background":true,"command":"a && b >c","timeout_s":1.5}`, "Bash", `{"command":"a && b >c","run_in_background":true,"timeout":1500}`},
		{"read_file", `{"end_line":12,"path":"/w/a","start_line":10}`, "Read", `{"file_path":"/w/a","limit":3,"offset":10}`},
		{"read_file", `{"end_line":5,"path":"/w/a"}`, "Read", `{"file_path":"/w/a","limit":5}`},
		{"list_files", `{"glob":"*.go"}`, "Glob", `{"pattern":"*.go"}`},
		{"mcp__kit__echo", `{"timeout": 3}`, "mcp__kit__echo", `{"timeout": 3}`},
	} {
		use := Call{Tool: test.tool, Arguments: json.RawMessage(test.ours)}.Uses()[0]
		if use.Name != test.name || string(use.Input) != test.theirs {
			t.Errorf("%s %s became %s %s", test.tool, test.ours, use.Name, use.Input)
		}
		if tool, arguments := use.native(); tool != test.tool || string(arguments) != test.ours {
			t.Errorf("%s %s came back as %s %s", test.tool, test.ours, tool, arguments)
		}
	}
}

func TestAConditionLooksAtEveryPartOfACall(t *testing.T) {
	bash := func(command string) Input {
		return Input{ToolName: "Bash", ToolInput: object{}.with("command", command).encode()}
	}
	write := Input{ToolName: "Write", ToolInput: json.RawMessage(`{"file_path":"/w/src/a/b.go"}`)}
	for _, test := range []struct {
		condition string
		in        Input
		want      bool
	}{
		{"Bash(git push *)", bash("git push"), true},
		{"Bash(git push:*)", bash("cd a && git 'push' -f"), true},
		{"Bash(git push *)", bash("echo $(git push)"), true},
		{"Bash(git push *)", bash("$TOOL push"), true},
		{"Bash(git push *)", bash("if ("), true},
		{"Bash(git push *)", bash("echo git push"), false},
		{"Bash(git push *)", bash("A=1"), false},
		{"Bash(git push *)", bash(">out"), false},
		{"Bash", write, false},
		{"Edit(*.go)", write, true},
		{"Edit(src/**)", write, true},
		{"Edit(*.ts)", write, false},
	} {
		if got := fits(test.condition, test.in, "/w"); got != test.want {
			t.Errorf("%s on %s: got %v", test.condition, test.in.ToolInput, got)
		}
	}
}
