package history

import (
	"strings"
	"testing"

	"belay/internal/session"
	"belay/internal/tool"
)

func TestAPageEndsBetweenCharacters(t *testing.T) {
	s := &session.Session{Outputs: &session.Outputs{Dir: t.TempDir()}}
	id, err := s.Outputs.Put(strings.Repeat("é", 10))
	if err != nil {
		t.Fatal(err)
	}
	page, err := tools{current: s}.read(t.Context(), tool.Call{Limit: 5}, readArgs{ID: id})
	if want := "éé[20 bytes in all; go on at offset 4]"; err != nil || page.Text != want {
		t.Errorf("got %q, %v; want %q", page.Text, err, want)
	}
}
