package app

import (
	"os"
	"testing"
)

func TestAPictureNamedTwiceIsSentOnce(t *testing.T) {
	host := Host{Dir: t.TempDir()}
	for _, name := range []string{"old.png", "new.png"} {
		if err := os.WriteFile(host.Abs(name), []byte("\x89PNG\r\n\x1a\n"), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	message, err := host.Message("make old.png look like new.png, but keep the size of @old.png and of gone.png")
	if err != nil || len(message.Images) != 2 {
		t.Fatalf("got %d pictures and %v, want 2", len(message.Images), err)
	}
}
