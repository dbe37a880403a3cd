package secret

import (
	"io"
	"strings"
	"sync"

	"belay/internal/proc"
)

const mask = "[masked:secret]"

// HasMask reports whether text holds a mask, which must never be written to a file.
func HasMask(text string) bool { return strings.Contains(text, mask) }

// A Masker replaces secrets in text. It is safe for concurrent use.
type Masker struct {
	mu     sync.Mutex
	values []string
}

// NewMasker returns a masker that knows no values yet.
func NewMasker() *Masker { return &Masker{} }

// Add makes values known as secrets.
func (m *Masker) Add(values ...string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, value := range values {
		if len(value) >= 8 {
			m.values = append(m.values, value)
		}
	}
}

// AddEnv learns the credentials in an environment.
func (m *Masker) AddEnv(env proc.Env) {
	for _, entry := range env {
		if name, value, _ := strings.Cut(entry, "="); namesSecret(name) {
			m.Add(value)
		}
	}
}

// AddFile learns the credentials in the text of a secret file.
func (m *Masker) AddFile(path, text string) { m.AddEnv(strings.Split(text, "\n")) }

// A Match is a secret found in a text.
type Match struct {
	Start, End int
	// Name is the variable that held the secret, or the kind of token.
	Name string
}

// Find returns the secrets in text.
func (m *Masker) Find(text string) (found []Match) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, value := range m.values {
		if i := strings.Index(text, value); i >= 0 {
			found = append(found, Match{i, i + len(value), "secret"})
		}
	}
	return found
}

// Mask returns text with each secret replaced by a mask.
func (m *Masker) Mask(text string) string {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, value := range m.values {
		text = strings.ReplaceAll(text, value, mask)
	}
	return text
}

// Writer masks what is written to w. Close flushes it and leaves w open.
func (m *Masker) Writer(w io.Writer) io.WriteCloser { return writer{m, w} }

type writer struct {
	masker *Masker
	out    io.Writer
}

func (w writer) Write(p []byte) (int, error) {
	_, err := io.WriteString(w.out, w.masker.Mask(string(p)))
	return len(p), err
}

func (writer) Close() error { return nil }
