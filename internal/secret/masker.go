package secret

import (
	"encoding/json"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"unsafe"

	"belay/internal/proc"
)

// A mask reads [masked:NAME], which needs no escaping in JSON.
const (
	maskOpen  = "[masked:"
	maskClose = "]"
	// unnamed stands for the name of a secret that came without one.
	unnamed = "SECRET"
)

// HasMask reports whether text holds a mask, which must never be written to a file.
func HasMask(text string) bool {
	for {
		_, rest, found := strings.Cut(text, maskOpen)
		if !found {
			return false
		}
		text = strings.TrimLeft(rest, nameLetters)
		if len(text) < len(rest) && strings.HasPrefix(text, maskClose) {
			return true
		}
	}
}

// A Masker hides the values that it has learned and any token of a well-known
// shape. It never forgets a value, and it is safe for concurrent use.
type Masker struct {
	*values
	files     atomic.Pointer[watcher]
	forbidden atomic.Pointer[func(path string) bool]
	// outer is set in a masker from [Masker.Also].
	outer *Masker
}

type values struct {
	mu sync.Mutex
	// names gives, for each spelling of a secret, the name in its mask.
	names map[string]string
	// built is nil from a change of names until the next search.
	built atomic.Pointer[index]
}

// NewMasker returns a masker that knows no values yet.
func NewMasker() *Masker { return &Masker{values: &values{names: map[string]string{}}} }

// Also returns a masker that watches root beside m's folders. What either learns, both know.
func (m *Masker) Also(root string) *Masker {
	inner := &Masker{values: m.values, outer: m}
	inner.Watch(root)
	return inner
}

// Add learns credentials. A plain value, such as a common word, is left alone.
func (m *Masker) Add(values ...string) {
	for _, value := range values {
		m.learnCredential(unnamed, value)
	}
}

// AddEnv learns the credentials in an environment.
func (m *Masker) AddEnv(env proc.Env) {
	for _, entry := range env {
		name, value, _ := strings.Cut(entry, "=")
		m.learnSetting(name, value)
	}
}

// remember records a value as it is, and as JSON and URLs spell it.
func (m *Masker) remember(name, value string) {
	// A match that ended in half an escape would break the JSON around it.
	value = strings.Trim(value, `\"`)
	if len(value) < shortestSecret || HasMask(value) {
		return
	}
	quoted, _ := json.Marshal(value) // a string always encodes
	escaped := string(quoted[1 : len(quoted)-1])
	lightly := strings.NewReplacer(`\u003c`, "<", `\u003e`, ">", `\u0026`, "&").Replace(escaped)
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, spelling := range []string{value, escaped, lightly, url.QueryEscape(value)} {
		if m.names[spelling] == "" {
			m.names[spelling] = maskName(name)
			m.built.Store(nil)
		}
	}
}

// maskName returns the end of a setting's name in the letters that a mask may hold.
func maskName(name string) string {
	name = strings.ToUpper(name)
	name = strings.NewReplacer("-", "_", ".", "_").Replace(name)
	name = strings.Trim(name[len(strings.TrimRight(name, nameLetters)):], "_")
	if name == "" || isRandom(name) {
		return unnamed
	}
	return name
}

func (m *Masker) index() *index {
	if built := m.built.Load(); built != nil {
		return built
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	built := newIndex(m.names)
	m.built.Store(built)
	return built
}

// A Match is a secret at text[Start:End].
type Match struct {
	Start, End int
	// Name is the setting that held the secret, or the kind of token.
	Name string
	// lead is where the text that gave the secret away begins.
	lead int
}

// Find returns the secrets in text, in order and without overlap.
func (m *Masker) Find(text string) []Match {
	found, _ := m.index().search(text, 0, true)
	return found
}

// FindBytes is [Masker.Find] without a copy of data. The search keeps no part of it.
func (m *Masker) FindBytes(data []byte) []Match {
	return m.Find(unsafe.String(unsafe.SliceData(data), len(data)))
}

// Mask returns text with a mask in place of each secret. Masked text passes
// unchanged, and JSON stays valid.
func (m *Masker) Mask(text string) string {
	found := m.Find(text)
	if found == nil {
		return text
	}
	return string(appendMasked(make([]byte, 0, len(text)), text, 0, found))
}

// appendMasked appends text[from:] with the matches replaced.
func appendMasked(out []byte, text string, from int, found []Match) []byte {
	for _, match := range found {
		out = append(out, text[from:match.Start]...)
		out = append(out, maskOpen+match.Name+maskClose...)
		from = match.End
	}
	return append(out, text[from:]...)
}
