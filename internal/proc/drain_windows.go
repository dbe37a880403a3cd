package proc

import (
	"io"
	"os"
)

// drain is never reached: a read from a Windows pipe has no deadline.
func drain(io.Writer, *os.File, []byte) {}
