package api

import "time"

// Caps bound what a key can do.
type Caps struct {
	Allow   []Permission `json:"allow" jsonschema:"The most that a run may be given, by its request or by an approval."`
	MaxCost float64      `json:"maxCost,omitempty" jsonschema:"The most US dollars that may be spent in one calendar month, in UTC. Zero is no limit."`
}

// A KeyRequest mints a key. Without a user, the key stands in for the caller's:
// it shares that key's user, powers, caps and spending, and is revoked with it.
type KeyRequest struct {
	Name  string `json:"name,omitempty"`
	User  string `json:"user,omitempty" jsonschema:"For administrators: whom the key is for."`
	Admin bool   `json:"admin,omitempty"`
	Caps  *Caps  `json:"caps,omitempty" jsonschema:"The default allows write and shell, with no limit on spending."`
}

// A Key describes a key. The server keeps only a hash of its secret.
type Key struct {
	ID      string    `json:"id"`
	Name    string    `json:"name,omitempty"`
	User    string    `json:"user"`
	Account string    `json:"account" jsonschema:"The key whose caps and spending this one shares, or its own id."`
	Admin   bool      `json:"admin,omitempty"`
	Owner   bool      `json:"owner,omitempty" jsonschema:"The key belongs to the person who started the local server."`
	Caps    Caps      `json:"caps"`
	Spent   float64   `json:"spent" jsonschema:"US dollars in this calendar month."`
	Created time.Time `json:"created"`
	Revoked time.Time `json:"revoked,omitzero"`
	Expires time.Time `json:"expires,omitzero" jsonschema:"Set for the key of a browser. After that time it is neither taken nor listed."`
	Secret  string    `json:"secret,omitempty" jsonschema:"Shown once, when the key is minted."`
}

// A KeyList holds the caller's keys, or for an administrator everyone's.
type KeyList struct {
	Keys []Key `json:"keys"`
}

// An Identity says who calls, and what the server offers them.
type Identity struct {
	Key           Key      `json:"key"`
	Version       string   `json:"version"`
	Repositories  []string `json:"repositories"`
	MaxActiveRuns int      `json:"maxActiveRuns"`
}

// A DayUsage is what one user's runs and gateway requests consumed on one day, in UTC.
type DayUsage struct {
	Day    string  `json:"day"`
	User   string  `json:"user"`
	Input  int64   `json:"input"`
	Output int64   `json:"output"`
	Cost   float64 `json:"cost"`
}

// A UsageReport lists the days on which anything was used, oldest first.
type UsageReport struct {
	Days []DayUsage `json:"days"`
}
