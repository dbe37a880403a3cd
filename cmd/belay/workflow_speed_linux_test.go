package main

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"
)

// peakMB returns the most memory that a live process has had, or 0 once it has ended.
// What wait reports would count that of the process that started it.
func peakMB(pid int) float64 {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	var kilobytes float64
	_, _ = fmt.Sscan(rest, &kilobytes)
	return kilobytes / 1024
}

// BenchmarkFanOut reports the time, the CPU time and the peak memory of belay, against an instant model.
func BenchmarkFanOut(b *testing.B) {
	for _, items := range []int{1000, 10_000} {
		b.Run(fmt.Sprint(items), func(b *testing.B) {
			x := newBench(b, "when Do item\nsay done")
			x.workflow(fanout("work", items, `"step": {"prompt": "Do item {item}"}`))
			for b.Loop() {
				cmd := x.belay("workflow", "run", "w.json", "--concurrency", "64")
				must(b, cmd.Start())
				var peak float64
				for now := peakMB(cmd.Process.Pid); now > 0; now = peakMB(cmd.Process.Pid) {
					peak = now
					time.Sleep(2 * time.Millisecond)
				}
				must(b, cmd.Wait())
				b.ReportMetric(peak, "peak-MB")
				b.ReportMetric((cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds(), "cpu-s")
			}
		})
	}
}
