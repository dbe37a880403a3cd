package event

func init() {
	register[Masked]()
	register[Compacted]()
}

// Masked turns the bulky tool results up to entry Through into stubs, in
// requests. The log keeps them whole.
type Masked struct {
	Through int64 `json:"through"`
	// Unsigned drops the signed reasoning before this entry, which the change voids.
	Unsigned bool `json:"unsigned,omitempty"`
}

// Compacted takes the entries up to Through out of requests. In their place
// stand the entries Kept, word for word, and then the Summary.
type Compacted struct {
	Through int64   `json:"through"`
	Kept    []int64 `json:"kept"`
	Summary string  `json:"summary"`
	// Dropped is set when the Summary does not cover what this entry took out.
	Dropped bool `json:"dropped,omitempty"`
	// Unsigned is as in [Masked].
	Unsigned bool `json:"unsigned,omitempty"`
}

func (Masked) Kind() Kind    { return "masked" }
func (Compacted) Kind() Kind { return "compacted" }

func (c Compacted) masked(mask Masker) Body { c.Summary = mask(c.Summary); return c }
