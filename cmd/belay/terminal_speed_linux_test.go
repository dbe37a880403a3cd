package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

// longSession opens a session of 2,000 messages. A message with "stream" in it gets a long, slow reply.
func longSession(t testing.TB) *screen {
	reply := strings.Repeat("Some **words** of an answer that goes on and on, with `code` in it.\\n```go\\nreturn a + b\\n```\\n", 2000)
	b := newBench(t, `repeat 1000 call read_file {"path":"a.txt","start_line":{i},"end_line":{i}}`+"\nsay finished\nwhen stream now\nsay "+reply+"\npace 2ms")
	b.write("a.txt", strings.Repeat("a\n", 1000))
	b.env = append(b.env, "BELAY_CONTEXT_TOKENS=1000000")
	b.run("run", "read", "--max-steps", "2000")
	s := b.open("--continue")
	s.await("finished")
	return s
}

// A footprint is what a process has used so far.
type footprint struct {
	cpu            time.Duration
	written, pages int
}

func (s *screen) footprint() (f footprint) {
	dir := fmt.Sprint("/proc/", s.cmd.Process.Pid)
	scan := func(path, format string, into ...any) {
		data, _ := os.ReadFile(path) // a thread may have ended
		_, _ = fmt.Sscanf(string(data), format, into...)
	}
	threads, _ := filepath.Glob(dir + "/task/*/schedstat")
	for _, path := range threads {
		var used time.Duration
		scan(path, "%d", &used)
		f.cpu += used
	}
	scan(dir+"/io", "rchar: %d\nwchar: %d", new(int), &f.written)
	scan(dir+"/statm", "%d %d", new(int), &f.pages)
	return f
}

func TestTerminalIdlesAfterThousandsOfMessages(t *testing.T) {
	t.Parallel()
	s := longSession(t)
	s.until("a second with under 1% of a CPU, no write and no growth", func() bool {
		before := s.footprint()
		time.Sleep(time.Second)
		after := s.footprint()
		return after.pages > 0 && after.cpu-before.cpu < 10*time.Millisecond && after.written == before.written && after.pages <= before.pages
	})
	s.press("awake")
	s.await("› awake")
}

func BenchmarkFirstPrompt(b *testing.B) {
	for _, files := range []int{0, 11_000} {
		b.Run(fmt.Sprint(files, "files"), func(b *testing.B) {
			bench := newBench(b, "")
			bench.write(".git/HEAD", "ref: refs/heads/main\n")
			for i := range files {
				bench.write(fmt.Sprintf("d%d/f%d.go", i/50, i), "package p\n")
			}
			var times []time.Duration
			for b.Loop() {
				started := time.Now()
				s := bench.onScreen(bench.belay("--trust"), 80, 24)
				s.until("the prompt", func() bool { return strings.Contains(s.output(), "Ask for anything") })
				times = append(times, time.Since(started))
				s.press("\x04")
				s.wait()
			}
			reportTimes(b, times)
		})
	}
}

func BenchmarkKeyEchoWhileStreaming(b *testing.B) {
	s := longSession(b)
	s.say("stream now", "return a + b")
	var times []time.Duration
	for b.Loop() {
		key, from, started := string(rune('一'+len(times)%20_000)), len(s.output()), time.Now()
		s.press("\x15", key)
		s.until("the echo", func() bool {
			s.mu.Lock()
			defer s.mu.Unlock()
			return strings.Contains(string(s.raw.Bytes()[from:]), key)
		})
		times = append(times, time.Since(started))
		time.Sleep(time.Duration(len(times)%11) * time.Millisecond) // so that keys fall on every part of a frame
	}
	reportTimes(b, times)
}

func BenchmarkIdle(b *testing.B) {
	s := longSession(b)
	time.Sleep(time.Second)
	before := s.footprint()
	for b.Loop() {
		time.Sleep(time.Second)
	}
	b.ReportMetric(100*float64(s.footprint().cpu-before.cpu)/float64(b.Elapsed()), "%cpu")
}

func reportTimes(b *testing.B, times []time.Duration) {
	slices.Sort(times)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(times[len(times)/2].Seconds()*1000, "median-ms")
	b.ReportMetric(times[len(times)*95/100].Seconds()*1000, "p95-ms")
}
