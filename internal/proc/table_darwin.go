package proc

import "golang.org/x/sys/unix"

// zombie is SZOMB of sys/proc.h.
const zombie = 5

func processIDs() []int {
	table, _ := unix.SysctlKinfoProcSlice("kern.proc.all")
	var pids []int
	for _, entry := range table {
		if entry.Proc.P_pid > 0 {
			pids = append(pids, int(entry.Proc.P_pid))
		}
	}
	return pids
}

func inspect(pid int) processInfo {
	entry, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil {
		return processInfo{}
	}
	return processInfo{parent: int(entry.Eproc.Ppid), running: entry.Proc.P_stat != zombie}
}

// environment returns the variables that a process of the user's started with, after its arguments.
func environment(pid int) []byte {
	block, _ := unix.SysctlRaw("kern.procargs2", pid)
	return block
}
