package config

// Undo bounds what checkpoints store.
type Undo struct {
	MaxStoreMB int `json:"maxStoreMb,omitempty" trust:"required"`
}
