package event

func init() { register[Offloaded]() }

// Offloaded is a step of the working canvas: a text that was put aside as a stored output.
type Offloaded struct {
	Output  string `json:"output"`
	Summary string `json:"summary"`
}

func (Offloaded) Kind() Kind { return "offloaded" }

func (o Offloaded) masked(mask Masker) Body { o.Summary = mask(o.Summary); return o }
