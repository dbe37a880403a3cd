package acp

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"belay/internal/event"
	"belay/internal/session"
	"belay/internal/workspace"
)

// A call is one that the model has made.
type call struct {
	// id is set once the editor is shown the call. Models reuse their own ids, so it comes from the log.
	id        sdk.ToolCallId
	arguments string
	started   bool
	// output is the end of what it has printed, and due is set while that waits to be sent.
	output string
	due    bool
}

func kindOf(tool string) sdk.ToolKind {
	switch tool {
	case "read_file", "read_many_files", "read_output", "read_job", "git_diff", "git_show", "git_log", "git_blame", "git_status":
		return sdk.ToolKindRead
	case "search_files", "list_files", "ast_search", "search_sessions":
		return sdk.ToolKindSearch
	case "replace_in_file", "write_file", "multi_edit", "apply_patch":
		return sdk.ToolKindEdit
	case "run_shell", "run_tests", "run_package_script", "diagnostics":
		return sdk.ToolKindExecute
	case "fetch_url", "web_search":
		return sdk.ToolKindFetch
	case "task", "todo_write":
		return sdk.ToolKindThink
	}
	return sdk.ToolKindOther
}

func callID(seq int64) sdk.ToolCallId { return sdk.ToolCallId(fmt.Sprint("call-", seq)) }

func (f *feed) call(modelsID string) *call {
	if f.calls[modelsID] == nil {
		f.calls[modelsID] = &call{}
	}
	return f.calls[modelsID]
}

// show tells the editor of a call that it does not know yet.
func (f *feed) show(c *call, seq int64, tool, title string, status sdk.ToolCallStatus) {
	c.id = callID(seq)
	shown := &sdk.SessionUpdateToolCall{ToolCallId: c.id, Name: &tool, Title: title, Kind: kindOf(tool), Status: status}
	var arguments struct{ Path string }
	if json.Unmarshal([]byte(c.arguments), &arguments) == nil {
		shown.RawInput = json.RawMessage(c.arguments)
	}
	if arguments.Path != "" {
		shown.Locations = []sdk.ToolCallLocation{{Path: f.abs(arguments.Path)}}
	}
	f.put(sdk.SessionUpdate{ToolCall: shown})
}

func (f *feed) start(seq int64, started event.ToolStarted) {
	c, title := f.call(started.CallID), strings.TrimSpace(event.Verb(started.Tool)+" "+started.Summary)
	c.started = true
	if c.id == "" {
		f.show(c, seq, started.Tool, title, sdk.ToolCallStatusInProgress)
	} else {
		f.put(sdk.UpdateToolCall(c.id, sdk.WithUpdateTitle(title), sdk.WithUpdateStatus(sdk.ToolCallStatusInProgress)))
	}
}

// output gathers what a call prints, since each update has to repeat all that is shown.
func (f *feed) output(piece event.ToolOutput) {
	const mostBytes, pause = 4096, 100 * time.Millisecond
	c := f.call(piece.CallID)
	c.output += piece.Text
	c.output = c.output[max(len(c.output)-mostBytes, 0):]
	if c.due {
		return
	}
	c.due = true
	time.AfterFunc(pause, func() {
		f.mu.Lock()
		defer f.mu.Unlock()
		c.due = false
		if c.started && f.calls[piece.CallID] == c {
			f.put(sdk.UpdateToolCall(c.id, sdk.WithUpdateContent([]sdk.ToolCallContent{verbatim(c.output)})))
		}
	})
}

func (f *feed) finish(seq int64, result event.ToolResult) {
	c := f.call(result.CallID)
	delete(f.calls, result.CallID)
	if c.id == "" {
		f.show(c, seq, result.Tool, event.Verb(result.Tool), sdk.ToolCallStatusPending)
	}
	content, locations := f.diffs(result.Diff)
	if len(content) == 0 {
		content = append(content, verbatim(result.Text))
	}
	for _, image := range result.Images {
		content = append(content, sdk.ToolContent(imageBlock(image)))
	}
	update := sdk.UpdateToolCall(c.id, sdk.WithUpdateStatus(endStatus(!result.Failed)), sdk.WithUpdateContent(content))
	if len(locations) > 0 {
		update.ToolCallUpdate.Locations = sdk.PatchSet(locations)
	}
	f.put(update)
}

func endStatus(succeeded bool) sdk.ToolCallStatus {
	if succeeded {
		return sdk.ToolCallStatusCompleted
	}
	return sdk.ToolCallStatusFailed
}

func (f *feed) abandonCalls() {
	for _, c := range f.calls {
		if c.id != "" {
			f.put(sdk.UpdateToolCall(c.id, sdk.WithUpdateStatus(sdk.ToolCallStatusFailed)))
		}
	}
	clear(f.calls)
}

// diffs gives each hunk as a diff of its own, since the log holds no whole files.
func (f *feed) diffs(diff string) (content []sdk.ToolCallContent, locations []sdk.ToolCallLocation) {
	for _, file := range workspace.ParseDiff(diff) {
		if file.Hunks == nil && file.Path != "" {
			file.Hunks = [][]workspace.DiffLine{nil} // an empty file comes or goes
		}
		for _, hunk := range file.Hunks {
			shown, location := sdk.ToolDiffContent(f.abs(file.Path), side(hunk, '+')), sdk.ToolCallLocation{Path: f.abs(file.Path)}
			if !file.Created {
				shown.Diff.OldText = new(side(hunk, '-'))
			}
			if len(hunk) > 0 {
				location.Line = new(int64(hunk[0].Number))
			}
			content, locations = append(content, shown), append(locations, location)
		}
		if file.Notes != nil {
			content = append(content, verbatim(strings.Join(file.Notes, "\n")))
		}
	}
	return content, locations
}

// side returns the text before a hunk for '-', and after it for '+'.
func side(hunk []workspace.DiffLine, sign byte) string {
	var text strings.Builder
	for _, line := range hunk {
		if line.Sign == sign || line.Sign == ' ' {
			text.WriteString(line.Text + "\n")
		}
	}
	return text.String()
}

// verbatim keeps an editor from reading text as Markdown.
func verbatim(text string) sdk.ToolCallContent {
	return sdk.ToolContent(sdk.TextBlock(session.Fence(text)))
}
