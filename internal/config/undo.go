package config

// Undo bounds what checkpoints store. Zero means the default.
type Undo struct {
	// MaxStoreMB is the size past which a project's oldest turns are dropped.
	MaxStoreMB int `json:"maxStoreMb,omitempty" trust:"required"`
	// MaxFileMB is the largest file whose content is kept.
	MaxFileMB int `json:"maxFileMb,omitempty" trust:"required"`
	// MaxFiles is the most files and folders that are followed.
	MaxFiles int `json:"maxFiles,omitempty" trust:"required"`
}
