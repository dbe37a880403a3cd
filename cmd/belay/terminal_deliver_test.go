//go:build unix

package main

import "testing"

func TestSlashDeliver(t *testing.T) {
	t.Parallel()
	b := newBench(t, `call write_file {"path":"made.txt","content":"a"}`+"\nsay made")
	b.write("README.md", "")
	b.gitEach("init", "add .", "commit -m start")
	s := b.open()
	s.say(`/deliver make what's missing --gate "test -f made.txt"`, "completed: every gate passed", "Changed: made.txt")
	b.sent("make what's missing")
}
