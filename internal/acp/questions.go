package acp

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"belay/internal/event"
	"belay/internal/gate"
	"belay/internal/session"
)

// A subject is the row of the editor's at which a question is asked.
type subject struct {
	id sdk.ToolCallId
	// alone is set when no call of this session will end the row, as for a child's approval.
	alone bool
}

// subject finds the call that waits for an approval, and shows it.
func (f *feed) subject(seq int64, q event.Question) subject {
	f.mu.Lock()
	defer f.mu.Unlock()
	a := q.Approval
	if a == nil {
		return subject{callID(seq), true}
	}
	c := f.calls[a.CallID]
	alone := c == nil || c.id != ""
	if alone {
		c = &call{}
	}
	f.show(c, seq, a.Tool, approvalTitle(a), sdk.ToolCallStatusPending)
	return subject{c.id, alone}
}

func approvalTitle(a *event.Approval) string {
	return strings.TrimSpace(event.Verb(a.Tool) + " " + cmp.Or(a.Command, strings.Join(slices.Concat(a.Paths, a.Hosts), ", ")))
}

// answer puts one of the session's questions to the user. Whatever goes wrong means no.
func (t *thread) answer(ctx context.Context, q event.Question, at subject) {
	select {
	case <-t.feed.released:
	case <-ctx.Done():
		return
	}
	answer := event.Answer{ID: q.ID, Consent: event.No}
	switch {
	case q.Approval != nil:
		answer.Consent = t.approve(ctx, q, at)
	case t.forms:
		answer.Text = t.fillIn(ctx, q)
	case len(q.Choices) > 0:
		answer.Text = t.choose(ctx, q, at)
	default:
		t.feed.add(event.Event{Body: event.Notef("This editor cannot ask you the following, so answer it in your next message. %s", q.Text)})
	}
	if answer.Text != "" {
		answer.Consent = ""
	}
	_ = t.agent.Session.Answer(answer) // the asker may have given up meanwhile
}

func (t *thread) approve(ctx context.Context, q event.Question, at subject) event.Consent {
	a := q.Approval
	options := []sdk.PermissionOption{
		{OptionId: sdk.PermissionOptionId(event.Once), Kind: sdk.PermissionOptionKindAllowOnce, Name: "Yes, once"},
		{OptionId: sdk.PermissionOptionId(event.Always), Kind: sdk.PermissionOptionKindAllowAlways, Name: "Yes, always: " + strings.Join(a.Rules, ", ")},
		{OptionId: sdk.PermissionOptionId(event.No), Kind: sdk.PermissionOptionKindRejectOnce, Name: "No"},
	}
	if len(a.Rules) == 0 {
		options = slices.Delete(options, 1, 2)
	}
	content, locations := t.feed.diffs(a.Diff)
	row := sdk.ToolCallUpdate{Title: sdk.PatchSet(approvalTitle(a)), Kind: sdk.PatchSet(kindOf(a.Tool)), Content: sdk.PatchSet(append(content, verbatim(particulars(q))))}
	if len(locations) > 0 {
		row.Locations = sdk.PatchSet(locations)
	}
	return cmp.Or(event.Consent(t.pick(ctx, at, row, options)), event.No)
}

// particulars is all of an approval but its diff. Nothing in it is cut.
func particulars(q event.Question) string {
	a := q.Approval
	lines := []string{q.Text, a.Command, a.Arguments}
	for _, fact := range a.Facts() {
		lines = append(lines, fact[0]+": "+fact[1])
	}
	if a.Unsandboxed {
		lines = append(lines, event.UnsandboxedWarning)
	}
	return strings.Join(slices.DeleteFunc(lines, func(line string) bool { return line == "" }), "\n")
}

// choose borrows a permission request for an editor that has no forms.
func (t *thread) choose(ctx context.Context, q event.Question, at subject) string {
	var options []sdk.PermissionOption
	for i, choice := range q.Choices {
		options = append(options, sdk.PermissionOption{OptionId: sdk.PermissionOptionId(strconv.Itoa(i)), Kind: sdk.PermissionOptionKindAllowOnce, Name: choice})
	}
	options = append(options, sdk.PermissionOption{OptionId: "none", Kind: sdk.PermissionOptionKindRejectOnce, Name: "None of these"})
	t.feed.send(sdk.StartToolCall(at.id, q.Text, sdk.WithStartStatus(sdk.ToolCallStatusPending)))
	i, err := strconv.Atoi(t.pick(ctx, at, sdk.ToolCallUpdate{Title: sdk.PatchSet(q.Text)}, options))
	if err != nil {
		return ""
	}
	return q.Choices[i]
}

func (t *thread) fillIn(ctx context.Context, q event.Question) string {
	const chosen, typed = "choice", "answer"
	field := func(title string, choices []string) sdk.ElicitationPropertySchema {
		return sdk.ElicitationPropertySchema{String: &sdk.ElicitationPropertySchemaString{Type: "string", Title: &title, Enum: choices}}
	}
	fields := map[string]sdk.ElicitationPropertySchema{typed: field("Your own answer", nil)}
	if len(q.Choices) > 0 {
		fields[chosen] = field("Choose", q.Choices)
	}
	response, err := t.editor.CreateElicitation(ctx, sdk.CreateElicitationRequest{Form: &sdk.CreateElicitationForm{
		Mode: "form", Message: q.Text, Session: &sdk.ElicitationSessionScope{SessionId: t.feed.id},
		RequestedSchema: sdk.ElicitationSchema{Type: "object", Properties: fields},
	}})
	if err != nil || response.Accept == nil {
		return ""
	}
	for _, name := range []string{typed, chosen} {
		if value := response.Accept.Content[name].String; value != nil && *value != "" {
			return string(*value)
		}
	}
	return ""
}

func (t *thread) approvePlan(ctx context.Context) (bool, error) {
	const title = "Carry out this plan?"
	_, seq := session.Latest[event.TurnEnded](t.agent.Session)
	at := subject{callID(seq), true}
	t.feed.send(sdk.StartToolCall(at.id, title, sdk.WithStartKind(sdk.ToolKindSwitchMode), sdk.WithStartStatus(sdk.ToolCallStatusPending)))
	picked := t.pick(ctx, at, sdk.ToolCallUpdate{Title: sdk.PatchSet(title), Kind: sdk.PatchSet(sdk.ToolKindSwitchMode)}, []sdk.PermissionOption{
		{OptionId: "start", Kind: sdk.PermissionOptionKindAllowOnce, Name: "Yes, start now"},
		{OptionId: "plan", Kind: sdk.PermissionOptionKindRejectOnce, Name: "No, keep planning"},
	})
	if picked != "start" || ctx.Err() != nil {
		return false, ctx.Err()
	}
	err := t.agent.Gate.SetMode(gate.Default)
	t.reportSettings(ctx)
	return true, err
}

// pick returns the id of the option that the user chose, or "" for none that was offered.
func (t *thread) pick(ctx context.Context, at subject, row sdk.ToolCallUpdate, options []sdk.PermissionOption) string {
	row.ToolCallId = at.id
	response, err := t.editor.RequestPermission(ctx, sdk.RequestPermissionRequest{SessionId: t.feed.id, ToolCall: row, Options: options})
	var picked sdk.PermissionOption
	for _, option := range options {
		if selected := response.Outcome.Selected; err == nil && selected != nil && selected.OptionId == option.OptionId {
			picked = option
		}
	}
	if at.alone {
		t.feed.send(sdk.UpdateToolCall(at.id, sdk.WithUpdateStatus(endStatus(picked.OptionId != "" && picked.Kind != sdk.PermissionOptionKindRejectOnce))))
	}
	return string(picked.OptionId)
}
