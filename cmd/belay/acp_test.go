//go:build unix

package main

import (
	"encoding/base64"
	"fmt"
	"os/exec"
	"strings"
	"syscall"
	"testing"
)

const (
	editScript = `call replace_in_file {"path":"a.txt","old_string":"two","new_string":"2"}` + "\nsay all edited"
	turnEnded  = `"stopReason":"end_turn"`
)

func TestEditorApprovesAnEditAndUndoesIt(t *testing.T) {
	t.Parallel()
	b := newBench(t, `call todo_write {"todos":[{"content":"Count","status":"in_progress"}]}`+"\nthink musing\n"+editScript)
	b.write("a.txt", "one\ntwo\n")
	e := b.editor("{}").start("")
	e.await("available_commands_update", `"undo"`)
	e.prompt("edit")
	e.await("agent_thought_chunk", "musing")
	e.await(`"sessionUpdate":"plan"`, "Count", "in_progress")
	e.await(`"sessionUpdate":"tool_call"`, `"kind":"edit"`, `"pending"`)
	request := e.await("session/request_permission", `"oldText":"one\ntwo\n"`, `"newText":"one\n2\n"`, `/a.txt"`)
	b.holds("a.txt", "one\ntwo\n")
	e.respond(request, `{"outcome":{"outcome":"selected","optionId":"once"}}`)
	e.await(`"completed"`, `"type":"diff"`)
	e.await("agent_message_chunk", `"all "`)
	e.await("usage_update")
	e.await(turnEnded)
	b.holds("a.txt", "one\n2\n")
	e.prompt("/undo")
	e.await("restored  a.txt")
	e.await(turnEnded)
	b.holds("a.txt", "one\ntwo\n")
	must(t, e.leave())
}

func TestEditorsAnswerMeansNoUnlessItWasOffered(t *testing.T) {
	t.Parallel()
	b := newBench(t, `repeat 3 call write_file {"path":"{i}.txt","content":"x"}`+"\nsay refused")
	e := b.editor("{}").start("")
	e.prompt("write")
	e.choose("no")
	e.await(`"failed"`, "The user said no")
	e.choose("yes")
	fmt.Fprintf(e.in, `{"jsonrpc":"2.0","id":%s,"error":{"code":-32603,"message":"broken"}}`+"\n", e.await("session/request_permission").ID)
	e.await(turnEnded)
	for _, name := range []string{"1.txt", "2.txt", "3.txt"} {
		b.holds(name, "")
	}
}

func TestEditorCancelsACommandAQuestionAndAReply(t *testing.T) {
	t.Parallel()
	b := newBench(t, `call run_shell {"command":"echo ear''ly; sleep 600"}
		call write_file {"path":"a.txt","content":"x"}
		say slow
		hang
		say still here`)
	e := b.editor("{}", "--sandbox", "off", "--allow-shell").start("")
	for _, cue := range []string{"early", "session/request_permission", "slow"} {
		e.prompt("go")
		e.await(cue)
		fmt.Fprintf(e.in, `{"jsonrpc":"2.0","method":"session/cancel","params":{"sessionId":%q}}`+"\n", e.session)
		e.await(`"stopReason":"cancelled"`)
	}
	e.prompt("go")
	e.await(turnEnded)
	b.holds("a.txt", "")
}

func TestEditorThatDiesLeavesNoCommandRunning(t *testing.T) {
	t.Parallel()
	b := newBench(t, `call run_shell {"command":"echo $$ >pid; while echo noi''se; do sleep 0.02; done"}`)
	e := b.editor("{}", "--sandbox", "off", "--allow-shell", "--allow-write").start("")
	e.prompt("go")
	e.await("noise")
	must(t, e.pipe.Close())
	must(t, e.leave())
	var pid int
	_, err := fmt.Sscan(b.read("pid"), &pid)
	if must(t, err); syscall.Kill(pid, 0) == nil {
		t.Error("the command still runs")
	}
}

func TestEditorListsLoadsAndDeletesASession(t *testing.T) {
	t.Parallel()
	b := newBench(t, editScript+"\nsay more")
	b.write("a.txt", "one\ntwo\n")
	first := b.editor("{}", "--allow-write").start("")
	first.prompt("the first words")
	first.await(turnEnded)
	must(t, first.leave())

	e := b.editor("{}")
	e.session = first.session
	e.send("session/list", `{"cwd":%q}`, b.dir)
	e.await(e.session, "the first words")
	e.send("session/load", `{"sessionId":%q,"cwd":%q,"mcpServers":[]}`, e.session, t.TempDir())
	e.await(`"code":-32002`)
	e.send("session/load", `{"sessionId":%q,"cwd":%q,"mcpServers":[]}`, e.session, b.dir)
	e.await("user_message_chunk", "the first words")
	e.await(`"completed"`, `"newText":"one\n2\n"`)
	e.await("agent_message_chunk", "all edited")
	e.await(`"result"`, "currentModeId")
	e.send("session/resume", `{"sessionId":%q,"cwd":%q}`, e.session, b.dir)
	e.await(`"result"`, "currentModeId")
	e.prompt("go on")
	e.await(turnEnded)
	b.sent("the first words")
	e.send("session/delete", `{"sessionId":%q}`, e.session)
	e.await(`"result"`)
	e.send("session/list", `{}`)
	e.await(`"sessions":[]`)
}

func TestEditorPlansAndThenCarriesThePlanOut(t *testing.T) {
	t.Parallel()
	b := newBench(t, `call write_file {"path":"early.txt","content":"x"}`+"\nsay the plan\n"+editScript)
	b.write("a.txt", "two\n")
	e := b.editor("{}").start("")
	e.send("session/set_config_option", `{"sessionId":%q,"configId":"permissions","value":"workspace"}`, e.session)
	e.await(`"result"`, `"currentValue":"workspace"`)
	e.send("session/set_mode", `{"sessionId":%q,"modeId":"plan"}`, e.session)
	e.await(`"result"`)
	e.prompt("plan it")
	e.choose("start", "switch_mode")
	e.await("current_mode_update", `"default"`)
	e.await(`"completed"`, `"type":"diff"`)
	e.await(turnEnded)
	b.holds("early.txt", "")
	b.holds("a.txt", "2\n")
}

func TestEditorAnswersTheModelsQuestion(t *testing.T) {
	t.Parallel()
	const script = `call ask_user {"question":"Which?","choices":["red","blue"]}` + "\nsay fine"
	e := newBench(t, script).editor("{}").start("")
	e.prompt("ask")
	e.choose("1", "Which?")
	e.await(turnEnded)
	e.sent("answered: blue")

	e = newBench(t, script).editor(`{"elicitation":{"form":{}}}`).start("")
	e.prompt("ask")
	e.respond(e.await("elicitation/create", `["red","blue"]`), `{"action":"accept","content":{"answer":"green"}}`)
	e.await(turnEnded)
	e.sent("answered: green")
}

func TestEditorBringsAServerAndAttachments(t *testing.T) {
	t.Parallel()
	b := newBench(t, `call mcp__kit__echo {"text":"through the editor"}`+"\nsay fine")
	server, err := exec.LookPath("mcpkit")
	must(t, err)
	e := b.editor("{}", "--trust", "--profile", "full").start(fmt.Sprintf(`{"name":"kit","command":%q,"args":[],"env":[]}`, server))
	e.send("session/prompt", `{"sessionId":%q,"prompt":[{"type":"text","text":"see"},{"type":"resource_link","name":"b","uri":"file:///src/b%%20c.go"},`+
		`{"type":"resource","resource":{"uri":"file:///src/a.go#L2:3","text":"unsaved text"}},{"type":"image","mimeType":"image/gif","data":%q}]}`,
		e.session, base64.StdEncoding.EncodeToString([]byte("GIF89a\x01\x00\x01\x00\x00\x00\x00;")))
	e.await(`"completed"`, "through the editor")
	e.await(turnEnded)
	b.sent("see @/src/b c.go")
	b.sent("@/src/a.go#L2:3:\\n```\\nunsaved text")
	b.sent("data:image/gif")
}

func TestEditorIsToldWhatWentWrong(t *testing.T) {
	t.Parallel()
	b := newBench(t, `call list_files {}`+"\nstatus 400 {}")
	e := b.editor(`{"session":{"notices":{}}}`, "--max-steps", "1")
	e.send("session/new", `{"cwd":"relative","mcpServers":[]}`)
	e.await(`"code":-32602`, "absolute")
	e.prompt("to no session")
	e.await(`"code":-32002`)
	e.start("")
	e.send("session/set_mode", `{"sessionId":%q,"modeId":"wild"}`, e.session)
	e.await(`"code":-32602`, "plan")
	e.prompt(" ")
	e.await(`"code":-32602`, "empty")
	e.prompt("too long")
	e.await(`"sessionUpdate":"notice"`, "max-steps")
	e.await("max_turn_requests")
	e.prompt("refused")
	e.await(`"code":-32603`, "400")

	b.env = isolated(t)
	e = b.editor("{}", "--provider", "anthropic")
	e.send("session/new", `{"cwd":%q,"mcpServers":[]}`, b.dir)
	e.await(`"code":-32000`, "belay login")
}

func TestARealEditorClientCompletesAnEditWithAnApproval(t *testing.T) {
	t.Parallel()
	acpx, installed := nodeModule(".bin/acpx")
	if !installed {
		t.Skip("BELAY_TEST_NODE_MODULES names no node_modules folder with acpx")
	}
	for flag, want := range map[string]string{"--approve-all": "2\n", "--deny-all": "two\n"} {
		b := newBench(t, editScript)
		b.write("a.txt", "two\n")
		cmd := exec.Command(acpx, "--agent", "belay acp", flag, "--timeout", "60", "exec", "edit it")
		cmd.Dir, cmd.Env = b.dir, b.env
		output, err := cmd.CombinedOutput()
		if !strings.Contains(string(output), "all edited") || err != nil && flag == "--approve-all" {
			t.Errorf("acpx %s: %v\n%s", flag, err, output)
		}
		b.holds("a.txt", want)
	}
}
