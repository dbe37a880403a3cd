package event

func init() {
	register[Question]()
	register[Answer]()
}

// Question waits for a person. A client replies with an [Answer] of the same ID.
type Question struct {
	ID   string `json:"id"`
	Text string `json:"text"`
	// Choices are suggestions; the answer may be any text.
	Choices []string `json:"choices,omitempty"`
	// Approval is set when the answer must be a [Consent].
	Approval *Approval `json:"approval,omitempty"`
}

// An Approval shows all that a person needs in order to allow an action.
type Approval struct {
	// CallID is empty for what is not a call of its own.
	CallID         string   `json:"callId,omitempty"`
	Tool           string   `json:"tool"`
	Command        string   `json:"command,omitempty"`
	Dir            string   `json:"dir,omitempty"`
	TimeoutSeconds int      `json:"timeoutS,omitempty"`
	Unsandboxed    bool     `json:"unsandboxed,omitempty"`
	Paths          []string `json:"paths,omitempty"`
	Hosts          []string `json:"hosts,omitempty"`
	Diff           string   `json:"diff,omitempty"`
	// Arguments are shown for a call that has neither a command nor a diff.
	Arguments string `json:"arguments,omitempty"`
	// Rules are what [Always] would grant. Without any, it is not on offer.
	Rules []string `json:"rules,omitempty"`
}

// Consent is a person's reply to an [Approval]. Anything unknown means no.
type Consent string

// The replies to an approval.
const (
	Once   Consent = "once"
	Always Consent = "always"
	No     Consent = "no"
)

// Answer replies to a [Question]. With [No], Text is the reason for the model.
type Answer struct {
	ID      string  `json:"id"`
	Consent Consent `json:"consent,omitempty"`
	Text    string  `json:"text,omitempty"`
}

// Allows reports whether the answer lets the action go ahead.
func (a Answer) Allows() bool { return a.Consent == Once || a.Consent == Always }

func (Question) Kind() Kind { return "question" }
func (Answer) Kind() Kind   { return "answer" }

func (a Answer) masked(mask Masker) Body { a.Text = mask(a.Text); return a }

func (q Question) masked(mask Masker) Body {
	q.Text = mask(q.Text)
	if q.Approval != nil {
		shown := *q.Approval
		shown.Command, shown.Diff, shown.Arguments = mask(shown.Command), mask(shown.Diff), mask(shown.Arguments)
		q.Approval = &shown
	}
	return q
}
