//go:build unix

package launch

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"belay/internal/route"
	"belay/internal/testkit"
)

// The test binary is also the server, and a stand-in for belay that waits to be killed.
func TestMain(m *testing.M) {
	switch os.Args[len(os.Args)-1] {
	case "serve":
		http.HandleFunc("/crash", func(http.ResponseWriter, *http.Request) { os.Exit(1) })
		panic(http.ListenAndServe("127.0.0.1:"+os.Args[1], nil))
	case "belay":
		server, _ := launchIn(&Servers{}, os.Args[1])
		fmt.Println(server.Address)
		_, _ = io.Copy(io.Discard, os.Stdin)
	default:
		m.Run()
	}
}

// launchIn starts the server below a shell, as a user's script would.
func launchIn(all *Servers, dir string) (route.Launched, error) {
	self, _ := os.Executable()
	command := route.Launch{Argv: []string{"/bin/sh", "-c", `"$0" {port} serve; exit`, self}}
	return all.Start(context.Background(), command, Place{Dir: dir, Log: filepath.Join(dir, "log")})
}

func answers(address, path string) bool {
	response, err := http.Get("http://" + address + path)
	return err == nil && response.Body.Close() == nil
}

func TestAServerThatEndedComesBackAtItsAddress(t *testing.T) {
	t.Parallel()
	all, dir := &Servers{}, t.TempDir()
	defer all.Close()
	first, err := launchIn(all, dir)
	if err != nil || answers(first.Address, "/crash") {
		t.Fatal("no crash: ", err)
	}
	testkit.Eventually(t, "it is back", func() bool {
		again, _ := launchIn(all, dir)
		return again == first && answers(first.Address, "/")
	})
}

func TestAServerDoesNotOutliveAKill(t *testing.T) {
	t.Parallel()
	belay := exec.Command(os.Args[0], t.TempDir(), "belay")
	_, _ = belay.StdinPipe()
	output, _ := belay.StdoutPipe()
	if err := belay.Start(); err != nil {
		t.Fatal(err)
	}
	var address string
	if _, err := fmt.Fscan(output, &address); err != nil || !answers(address, "/") {
		t.Error("no server: ", err)
	}
	_ = belay.Process.Kill()
	_ = belay.Wait()
	testkit.Eventually(t, "it is gone", func() bool { return !answers(address, "/") })
}
