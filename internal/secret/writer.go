package secret

import (
	"io"
	"unsafe"
)

const (
	// lookBehind is how much text before its lead a shape may consult.
	lookBehind = 24
	// longestHold bounds what a stream keeps while it waits for a secret to end.
	longestHold = 4 * longestToken
)

// Writer returns a writer that masks what it passes on to out, also a secret
// split across writes. It holds back only an ending that may begin a secret.
// Close passes that on and leaves out open. It serves one goroutine at a time.
func (m *Masker) Writer(out io.Writer) io.WriteCloser { return &writer{masker: m, out: out} }

type writer struct {
	masker *Masker
	out    io.Writer
	// buffer[:sent] has been passed on and stays as context. The rest is held back.
	buffer []byte
	sent   int
	masked []byte
}

func (w *writer) Write(p []byte) (int, error) {
	w.masker.Poll()
	w.buffer = append(w.buffer, p...)
	err := w.pass(false)
	if err == nil && len(w.buffer) > longestHold {
		err = w.pass(true)
	}
	if err != nil {
		return 0, err
	}
	return len(p), nil
}

func (w *writer) Close() error { return w.pass(true) }

// pass sends on all that is settled.
func (w *writer) pass(whole bool) error {
	// A flood is searched in place: the search keeps no part of text.
	text := unsafe.String(unsafe.SliceData(w.buffer), len(w.buffer))
	found, settled := w.masker.index().search(text, w.sent, whole)
	ready := w.buffer[w.sent:settled]
	if len(found) > 0 {
		w.masked = appendMasked(w.masked[:0], text[:settled], w.sent, found)
		ready = w.masked
	}
	var err error
	if len(ready) > 0 {
		_, err = w.out.Write(ready)
	}
	w.sent = min(settled, lookBehind)
	w.buffer = append(w.buffer[:0], w.buffer[settled-w.sent:]...)
	return err
}
