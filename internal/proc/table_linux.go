package proc

import (
	"bytes"
	"fmt"
	"os"
	"strconv"
)

func processIDs() []int {
	dir, err := os.Open("/proc")
	if err != nil {
		return nil
	}
	defer dir.Close()
	names, _ := dir.Readdirnames(-1)
	var pids []int
	for _, name := range names {
		if pid, err := strconv.Atoi(name); err == nil {
			pids = append(pids, pid)
		}
	}
	return pids
}

func inspect(pid int) processInfo {
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	// The program's name comes before, in brackets, and may hold anything.
	fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:])
	if len(fields) < 2 {
		return processInfo{}
	}
	parent, _ := strconv.Atoi(string(fields[1]))
	return processInfo{parent: parent, running: string(fields[0]) != "Z"}
}

// environment returns the variables that a process of the user's started with.
func environment(pid int) []byte {
	block, _ := os.ReadFile(fmt.Sprintf("/proc/%d/environ", pid))
	return block
}
