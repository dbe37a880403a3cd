package client

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"belay/internal/api"
	"belay/internal/disk"
	"belay/internal/proc"
)

const (
	// ServerVariable and KeyVariable win over a saved login.
	ServerVariable = "BELAY_SERVER"
	KeyVariable    = "BELAY_SERVER_KEY"
	// LocalName stands for the local server wherever a URL can.
	LocalName = "local"

	loginFormat = 1
)

// An Endpoint is a server, and the key for it.
type Endpoint struct {
	// URL has no path. For the local server it is empty until that is found.
	URL, Key string
	// KeySource is the variable or the file that the key came from.
	KeySource string
	// Home is set for the local server, to its belay home.
	Home string
}

// IsLocal reports whether the server is the local one.
func (e Endpoint) IsLocal() bool { return e.Home != "" }

// current looks the local server up again, so that its key never goes to a port that it has left.
func (e Endpoint) current() (Endpoint, error) {
	if !e.IsLocal() {
		return e, nil
	}
	local, err := api.FindLocal(e.Home)
	e.URL, e.Key = local.URL, local.Key
	return e, err
}

// ParseURL returns a server's URL without the /v1 that a base URL ends with.
func ParseURL(text string) (string, error) {
	u, err := url.Parse(strings.TrimSpace(text))
	if err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https" || u.User != nil || u.RawQuery != "" ||
		strings.TrimSuffix(strings.TrimSuffix(u.Path, "/"), "/v1") != "" {
		return "", errors.New("a server is named by a scheme and a host, such as https://belay.example.com, or by the word local")
	}
	return u.Scheme + "://" + strings.ToLower(u.Host), nil
}

// Find returns the server that is named, else that of the environment, else
// that of the saved login, else the local one. A saved key goes only to the server that it is from.
func Find(home string, env proc.Env, named string) (Endpoint, error) {
	local := Endpoint{Home: home, KeySource: filepath.Join(api.ServerDir(home), "local.json")}
	if named == "" {
		named = strings.TrimSpace(env.Get(ServerVariable))
	}
	if strings.EqualFold(named, LocalName) {
		return local, nil
	}
	key := strings.TrimSpace(env.Get(KeyVariable))
	endpoint, err := Saved(home)
	switch {
	case err != nil:
		return endpoint, err
	case named == "" && endpoint.URL == "" && key != "":
		return endpoint, fmt.Errorf("%s is set and no server is; set %s too", KeyVariable, ServerVariable)
	case named == "" && endpoint.URL == "":
		return local, nil
	case named != "":
		address, err := ParseURL(named)
		if err != nil {
			return endpoint, err
		}
		if running, err := local.current(); err == nil && running.URL == address && key == "" && address != endpoint.URL {
			return local, nil
		}
		if address != endpoint.URL {
			endpoint = Endpoint{URL: address}
		}
	}
	if key != "" {
		endpoint.Key, endpoint.KeySource = key, KeyVariable
	}
	if endpoint.Key == "" {
		return endpoint, fmt.Errorf("there is no key for %s; run 'belay login --server %[1]s', or set %s", endpoint.URL, KeyVariable)
	}
	return endpoint, nil
}

// savedLogin is the content of server.json.
type savedLogin struct {
	Format int    `json:"format"`
	URL    string `json:"url"`
	Key    string `json:"key"`
}

func loginFile(home string) string { return filepath.Join(home, "server.json") }

// Saved returns the saved login. Without one, its URL is empty.
func Saved(home string) (Endpoint, error) {
	path := loginFile(home)
	text, err := disk.ReadText(path)
	var saved savedLogin
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return Endpoint{}, nil
	case err != nil:
		return Endpoint{}, err
	case json.Unmarshal([]byte(text), &saved) != nil || saved.URL == "": // the decoder's message could quote the key
		return Endpoint{}, fmt.Errorf("%s is damaged; delete it and run 'belay login --server URL' again", path)
	case saved.Format > loginFormat:
		return Endpoint{}, fmt.Errorf("%s was written by a later release; update belay", path)
	}
	return Endpoint{URL: saved.URL, Key: saved.Key, KeySource: path}, nil
}

// Save makes e the saved login, readable by its owner alone, and returns its file.
func (e Endpoint) Save(home string) (path string, err error) {
	data, _ := json.Marshal(savedLogin{loginFormat, e.URL, e.Key})
	return loginFile(home), writePrivate(loginFile(home), append(data, '\n'))
}

// writePrivate is disk.WriteFile that never keeps a wider mode.
func writePrivate(path string, data []byte) error {
	if err := os.Chmod(path, disk.FileMode); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return disk.WriteFile(path, data)
}

// Forget removes the saved login.
func Forget(home string) error { return os.Remove(loginFile(home)) }
