// Command belay is a terminal coding agent that is safe to leave alone.
package main

import (
	"os"

	"belay/internal/cli"
	"belay/internal/sandbox"
)

func main() {
	sandbox.Main()
	os.Exit(cli.Main(os.Args[1:], os.Environ(), os.Stdin, os.Stdout, os.Stderr))
}
