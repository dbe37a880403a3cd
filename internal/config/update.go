package config

// Update says where releases come from. Only the user's own file is read for it.
type Update struct {
	// Feed replaces the address that a release was built with.
	Feed string `json:"feed,omitempty"`
	// Quiet switches the daily check off.
	Quiet bool `json:"quiet,omitempty"`
}
