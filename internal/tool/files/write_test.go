package files

import (
	"fmt"
	"os"
	"runtime"
	"strings"
	"testing"

	"belay/internal/event"
	"belay/internal/secret"
	"belay/internal/session"
	"belay/internal/tool"
)

func TestOverwriteNeedsTheWholeFileRead(t *testing.T) {
	b := newBench(t, map[string]string{"f": "\uFEFFa\r\nb\nc\r\n"})
	write := args{"path": "f", "content": "x\nb\nc\nd\n"}
	b.says("write_file", write, "you have not read it;")
	b.call("read_file", args{"path": "f", "end_line": 1})
	b.says("write_file", write, "from line 2 on")
	b.call("read_file", args{"path": "f", "start_line": 2})
	b.gives("write_file", write, "Edited f.")
	b.holds(map[string]string{"f": "\uFEFFx\r\nb\nc\r\nd\r\n"})
	b.says("write_file", write, "is unchanged")

	b.put("f", "mine\nold\n")
	b.gives("replace_in_file", args{"path": "f", "old_string": "old", "new_string": "new"}, "Edited f at line 2.")
	b.says("write_file", write, "changed since you read it")
}

func TestAResumeRecallsNoReadThatWasCompactedAway(t *testing.T) {
	b, log := newBench(t, map[string]string{"early": "old", "late": "old"}), session.InMemory(nil)
	through, err := log.Record(event.ToolResult{Reads: b.call("read_file", args{"path": "early"}).Reads})
	b.must(err)
	log.Emit(event.ToolResult{Reads: b.call("read_file", args{"path": "late"}).Reads})
	log.Emit(event.Compacted{Through: through})
	b.tools = Tools(Options{Workspace: b.ws, Session: log})
	b.says("write_file", args{"path": "early", "content": "new"}, "you have not read it")
	b.gives("write_file", args{"path": "late", "content": "new"}, "Edited late.")
}

func TestUTF16IsReadInPartsAndStaysUTF16(t *testing.T) {
	b := newBench(t, map[string]string{"f": "\xff\xfea\x00\n\x00b\x00"})
	write := args{"path": "f", "content": "c"}
	b.call("read_file", args{"path": "f", "end_line": 1})
	b.says("write_file", write, "from line 2 on")
	b.call("read_file", args{"path": "f", "start_line": 2})
	b.call("write_file", write)
	b.holds(map[string]string{"f": "\xff\xfec\x00"})
}

func TestChangeDuringApprovalIsKept(t *testing.T) {
	b := newBench(t, map[string]string{"f": "a\n"})
	replace, err := b.prepare("replace_in_file", args{"path": "f", "old_string": "a", "new_string": "b"})
	b.must(err)
	create, err := b.prepare("write_file", args{"path": "new", "content": "b"})
	b.must(err)
	if got := replace.Preview(); !strings.HasSuffix(got, "-a\n+b\n") {
		t.Errorf("preview: %q", got)
	}
	b.put("f", "a\nmine\n")
	b.put("new", "")
	for _, action := range []tool.Action{replace, create} {
		if _, err := action.Run(t.Context(), tool.Call{}); err == nil {
			t.Errorf("%s was written", action.Summary)
		}
	}
	b.holds(map[string]string{"f": "a\nmine\n", "new": ""})
}

func TestMultiEditIsAllOrNothing(t *testing.T) {
	b := newBench(t, map[string]string{"f": "a a b\n"})
	first := args{"old_string": "a", "new_string": "c", "replace_all": true}
	b.says("multi_edit", args{"path": "f", "edits": []args{first, {"old_string": "z", "new_string": ""}}}, "edit 2: the text was not found")
	b.says("multi_edit", args{"path": "f", "edits": []args{{"old_string": "b"}}}, "lacks new_string")
	b.gives("multi_edit", args{"path": "f", "edits": []args{first, {"old_string": "c b", "new_string": ""}}}, "Edited f in 3 places.")
	b.holds(map[string]string{"f": "c \n"})
}

func TestPatchMovesKeepTheMode(t *testing.T) {
	b := newBench(t, map[string]string{"run": "a\n", "old": "x\n"})
	b.must(os.Chmod(b.ws.Abs("run"), 0o750))
	b.gives("apply_patch", args{"patch": "*** Update File: run\n*** Move to: bin/run\n-a\n+b\n*** Delete File: old\n*** Add File: empty\n"},
		"Deleted run.\nCreated bin/run.\nDeleted old.\nCreated empty.")
	b.holds(map[string]string{"bin": "", "bin/run": "b\n", "empty": ""})
	if info, _ := b.ws.Stat("bin/run"); info.Mode() != 0o750 && runtime.GOOS != "windows" {
		t.Errorf("mode %v", info.Mode())
	}
}

func TestFailedPatchChangesNothing(t *testing.T) {
	b := newBench(t, map[string]string{"a": "a\n", "b": "b\nc\n"})
	b.must(os.Symlink("b", b.ws.Abs("link")))
	for rest, want := range map[string]string{
		"*** Update File: b\n-z\n":          "not found",
		"*** Delete File: link\n":           "is a link",
		"--- b\n+++ /dev/null\n@@\n-b\n":    "does not delete",
		"*** Add File: ../out\n+x\n":        "outside the workspace",
		"*** Add File: new/deep\n+a file\n": "nothing was changed", // only the write finds a folder there
	} {
		b.says("apply_patch", args{"patch": "*** Update File: a\n-a\n+x\n*** Add File: new/deep/f\n+x\n" + rest}, want)
		b.holds(map[string]string{"a": "a\n", "b": "b\nc\n", "link": "b\nc\n"})
	}
}

func TestMasksAreNeverWritten(t *testing.T) {
	const value = "made-up-value-7c1f9a22"
	masker := secret.NewMasker()
	masker.Add(value)
	mask := masker.Mask(value)
	b := newBench(t, map[string]string{"f": "key = " + value})
	b.call("read_file", args{"path": "f"})
	b.says("write_file", args{"path": "f", "content": "name = " + mask}, "holds a mask")
	b.says("write_file", args{"path": "copy", "content": mask}, "holds a mask")
	b.says("replace_in_file", args{"path": "f", "old_string": "key = " + mask, "new_string": "x"}, "before or after the mask")
	b.call("replace_in_file", args{"path": "f", "old_string": "key", "new_string": "name"})
	b.holds(map[string]string{"f": "name = " + value})
}

func TestPlaceholdersAreToldFromComments(t *testing.T) {
	for line, refused := range map[string]bool{
		"// ... rest of the code": true, "# ... existing code ...": true, "/* The rest is as before. */": true,
		"<!-- remaining items unchanged -->": true, "// Rest of the file": true, "// (imports unchanged)": true,
		"# helpers omitted for brevity": true, "... other methods": true,
		"// Skip the rest of the line.": false, "// Returns s unchanged if it is short.": false, "...rest,": false,
		"# Keep existing users.": false, "rest := items[1:]": false, "...": false, "(a, ...rest) => a": false, "[...existing, item]": false,
	} {
		if err := checkText([]byte(numbered(1, 50)), []byte(line)); (err != nil) != refused {
			t.Errorf("%q: %v", line, err)
		}
	}
}

func TestBrokenSyntaxIsReportedOnce(t *testing.T) {
	for name, text := range map[string]string{
		"a.ts": "let a = {b: 1}\n", "a.py": "\uFEFFif a:\r\n\r\n  b = {1}\r\n",
		"a.go": "package a\nvar b = []int{1}\n", "a.json": `{"a": 1}`, "a.yml": "a\n---\nb: {c: 1}\n", "a.sh": "echo ${1}\n", "a.toml": "a = {b = 1}\n",
	} {
		b := newBench(t, map[string]string{name: text})
		b.says("replace_in_file", args{"path": name, "old_string": "}", "new_string": ""}, "no longer parses")
		if got := b.call("replace_in_file", args{"path": name, "old_string": "1", "new_string": "2"}).Text; strings.Contains(got, "parses") {
			t.Errorf("%s was broken before, yet: %s", name, got)
		}
	}
}

func BenchmarkReplace(b *testing.B) {
	files := newBench(b, map[string]string{"f": numbered(1, 1000) + "A\n"})
	for from, to := "A", "B"; b.Loop(); from, to = to, from {
		files.gives("replace_in_file", args{"path": "f", "old_string": from, "new_string": to}, "Edited f at line 1001.")
	}
}

// BenchmarkLargePatch prepares and previews 300 hunks for a file of 11 MB.
func BenchmarkLargePatch(b *testing.B) {
	var text, patch strings.Builder
	patch.WriteString("--- a/f\n+++ b/f\n")
	line := func(n int) string { return fmt.Sprintf("    value%06d = compute(a, b, c) + 1\n", n) }
	for n := 1; n <= 300_000; n++ {
		if text.WriteString(line(n)); n%1000 == 0 {
			fmt.Fprintf(&patch, "@@ -%d,2 +%[1]d,2 @@\n %s-%s+changed\n", n-1, line(n-1), line(n))
		}
	}
	files := newBench(b, map[string]string{"f": text.String()})
	for b.Loop() {
		action, err := files.prepare("apply_patch", args{"patch": patch.String()})
		files.must(err)
		if hunks := strings.Count(action.Preview(), "\n+changed\n"); hunks != 300 {
			b.Fatal(hunks, "hunks")
		}
	}
}

func TestAHugeDiffIsCutAtALine(t *testing.T) {
	diff := newBench(t, nil).call("write_file", args{"path": "f", "content": strings.Repeat("a whole line\n", 90_000)}).Diff
	if len(diff) > 1<<20+100 || !strings.Contains(diff, "+a whole line\n[") || !strings.HasSuffix(diff, "are left out]\n") {
		t.Errorf("the diff has %d bytes, and ends in %q", len(diff), diff[len(diff)-80:])
	}
}

// BenchmarkLargeEdit changes one line in 10 MB.
func BenchmarkLargeEdit(b *testing.B) {
	half := strings.Repeat("a line like all the others\n", 200_000)
	files := newBench(b, map[string]string{"f": half + "old\n" + half})
	for from, to := "old", "new"; b.Loop(); from, to = to, from {
		files.says("replace_in_file", args{"path": "f", "old_string": from, "new_string": to}, "Edited")
	}
}
