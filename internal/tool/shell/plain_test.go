package shell

import (
	"math/rand/v2"
	"strings"
	"testing"
)

func TestPlainTextDoesNotDependOnHowOutputIsSplit(t *testing.T) {
	const (
		raw  = "\x1b[1;31m東京\x1b[0m\r\n10%\r\x1b[K100%\r\n\x1b]0;title\anext\n\x1b[1G|\x1b[1G/\x1b[1Gdone\n\x1b]open\nlast"
		want = "東京\n100%\nnext\ndone\n\nlast"
	)
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		var got strings.Builder
		p := plain{out: &got}
		for rest := []byte(raw); len(rest) > 0; {
			n := 1 + random.IntN(min(len(rest), 12))
			p.write(rest[:n])
			rest = rest[n:]
		}
		if p.flush(); got.String() != want {
			t.Fatalf("got %q", &got)
		}
	}
}

func TestEndlessLinesAreNotHeld(t *testing.T) {
	for frame, wantEmitted := range map[string]bool{"\r42%": false, "....": true} {
		var got strings.Builder
		p := plain{out: &got}
		for range maxLine {
			p.write([]byte(frame))
		}
		if len(p.pending) > maxLine || (got.Len() > 0) != wantEmitted {
			t.Errorf("%q: %d bytes held, %d passed on", frame, len(p.pending), got.Len())
		}
	}
}
