package serve

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"os"

	"belay/internal/disk"
	"belay/internal/session"
)

// Tokens is the file that says who may connect. It holds only their hashes.
type Tokens struct{ Path string }

type tokenFile struct {
	Version int `json:"version"`
	// Users maps a name to the SHA-256 of its token.
	Users map[string]string `json:"users"`
}

func (t Tokens) decode(data []byte) (tokenFile, error) {
	file := tokenFile{Version: 1, Users: map[string]string{}}
	if data != nil && (json.Unmarshal(data, &file) != nil || file.Version != 1 || file.Users == nil) {
		return tokenFile{}, fmt.Errorf("%s is damaged or from a later release; remove it and issue the tokens again", t.Path)
	}
	return file, nil
}

// Issue returns a new token for user, in place of any earlier one.
func (t Tokens) Issue(user string) (string, error) {
	token := "belay_" + rand.Text()
	return token, t.update(func(users map[string]string) { users[user] = session.Fingerprint(token) })
}

// Revoke reports whether user had a token.
func (t Tokens) Revoke(user string) (had bool, err error) {
	err = t.update(func(users map[string]string) {
		_, had = users[user]
		delete(users, user)
	})
	return had, err
}

func (t Tokens) update(change func(users map[string]string)) error {
	return disk.Update(t.Path, func(old []byte) ([]byte, error) {
		file, err := t.decode(old)
		if err != nil {
			return nil, err
		}
		change(file.Users)
		return json.MarshalIndent(file, "", "  ")
	})
}

// Holder reads the file anew, so a revocation holds at once. A file that cannot be read admits nobody.
func (t Tokens) Holder(token string) (user string, known bool) {
	data, _ := os.ReadFile(t.Path)
	file, _ := t.decode(data)
	presented := session.Fingerprint(token)
	for user, hash := range file.Users {
		if hash == presented {
			return user, true
		}
	}
	return "", false
}
