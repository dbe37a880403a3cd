package event

import "fmt"

// Usage is what one or more requests consumed.
type Usage struct {
	// Input counts every prompt token, the cached ones too.
	Input      int `json:"input"`
	CacheRead  int `json:"cacheRead,omitempty"`
	CacheWrite int `json:"cacheWrite,omitempty"`
	// Output counts every generated token, reasoning too.
	Output    int `json:"output"`
	Reasoning int `json:"reasoning,omitempty"`
	// Cost is in US dollars. It leaves out the requests that are Unpriced.
	Cost     float64 `json:"cost,omitempty"`
	Unpriced bool    `json:"unpriced,omitempty"`
}

// UsageOf returns what an entry adds to its session's total.
func UsageOf(body Body) Usage {
	switch b := body.(type) {
	case Reply:
		return b.Usage
	case Spent:
		return b.Usage
	}
	return Usage{}
}

// Add returns the sum of two usages.
func (u Usage) Add(v Usage) Usage {
	return Usage{
		Input:      u.Input + v.Input,
		CacheRead:  u.CacheRead + v.CacheRead,
		CacheWrite: u.CacheWrite + v.CacheWrite,
		Output:     u.Output + v.Output,
		Reasoning:  u.Reasoning + v.Reasoning,
		Cost:       u.Cost + v.Cost,
		Unpriced:   u.Unpriced || v.Unpriced,
	}
}

// CacheRate returns the percentage of the input that was read from the cache.
func (u Usage) CacheRate() int { return 100 * u.CacheRead / max(u.Input, 1) }

// Dollars returns the cost for people, honest about what has no known price.
func (u Usage) Dollars() string {
	switch {
	case u.Unpriced && u.Cost == 0:
		return "cost unknown"
	case u.Unpriced:
		return fmt.Sprintf("over $%.4f", u.Cost)
	}
	return fmt.Sprintf("$%.4f", u.Cost)
}

func (u Usage) String() string {
	return fmt.Sprintf("%d tokens in (%d cached), %d out, %s", u.Input, u.CacheRead, u.Output, u.Dollars())
}
