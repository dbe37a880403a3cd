package update

import (
	"context"
	"encoding/json"
	"os"
	"time"

	"belay/internal/disk"
)

// A lastCheck is what the feed said when it was last asked.
type lastCheck struct {
	Version int       `json:"version"`
	Feed    string    `json:"feed"`
	Time    time.Time `json:"time"`
	Latest  string    `json:"latest"`
}

// Daily returns the latest version, or "" when it is not known. It asks the feed
// at most once a day, even if that fails, and keeps the answer at path.
func (f Feed) Daily(ctx context.Context, path string) string {
	var last lastCheck
	data, _ := os.ReadFile(path)
	if json.Unmarshal(data, &last) == nil && last.Feed == f.URL && time.Since(last.Time).Abs() < 24*time.Hour {
		return last.Latest
	}
	release, _ := f.Latest(ctx)
	data, _ = json.Marshal(lastCheck{Version: 1, Feed: f.URL, Time: time.Now(), Latest: release.Version})
	_ = disk.WriteFile(path, data) // at worst the feed is asked again
	return release.Version
}
