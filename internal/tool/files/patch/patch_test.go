package patch

import (
	"math/rand/v2"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"belay/internal/workspace"
)

func apply(text, patch string) (string, error) {
	files, err := Parse(patch)
	if err != nil {
		return "", err
	}
	return Apply(text, files[0].Hunks)
}

const (
	unified = "--- a/f\n+++ b/f\n"
	begun   = "*** Begin Patch\n*** Update File: f\n"
)

func TestHunksFindTheirPlace(t *testing.T) {
	for name, c := range map[string]struct{ text, patch, want string }{
		"wrong numbers":      {"a\nb\nc\n", unified + "@@ -40,9 +40,1 @@\n b\n-c\n+d\n", "a\nb\nd\n"},
		"number picks":       {"x\nx\nx\n", unified + "@@ -2 +2 @@\n-x\n+y\n", "x\ny\nx\n"},
		"numbers drift":      {"a\nx\nx\n", unified + "@@ -11 +11 @@\n-a\n+b\n@@ -13 +13 @@\n-x\n+y\n", "b\nx\ny\n"},
		"out of order":       {"a\nb\n", unified + "@@ ... @@\n-b\n+d\n@@\n-a\n+c\n", "c\nd\n"},
		"insertion by line":  {"a\r\nb\r\n", unified + "@@ -1,0 +2 @@\n+x\n", "a\r\nx\r\nb\r\n"},
		"whole lines only":   {"max\nx\n", begun + "-x\n+y\n", "max\ny\n"},
		"bare empty context": {"a\n\nb\n", "Here:\n```diff\n" + unified + "@@\n a\n\n-b\n+c\n\n```\n", "a\n\nc\n"},
		"header look-alikes": {"-- a\nz\n", unified + "@@\n--- a\n+++ b\n z\n", "++ b\nz\n"},
		"CRLF patch":         {"a\n", "--- f\r\n+++ f\r\n@@\r\n-a\r\n+b\r\n", "b\n"},
		"stays unended":      {"a\r\nb", begun + "-b\n+c\n+d\n*** End Patch", "a\r\nc\r\nd"},
		"gains an end":       {"a", unified + "@@\n-a\n\\ No newline at end of file\n+a\n", "a\n"},
		"anchor":             {"def ab\n x\ndef a\n x\n", begun + "@@ def a\n- x\n+ y\n", "def ab\n x\ndef a\n y\n"},
		"nested anchors":     {"A\nf\nx\nB\nf\nx\n", begun + "@@ B\n@@ f\n-x\n+y\n", "A\nf\nx\nB\nf\ny\n"},
		"after an anchor":    {"a\nb\n", begun + "@@ a\n+x\n", "a\nx\nb\n"},
		"end of file":        {"x\nx\n", begun + "@@\n-x\n+y\n*** End of File\n", "x\ny\n"},
		"appended":           {"a\n", begun + "@@\n+b\n", "a\nb\n"},
		"spaces for tabs":    {"\tif a {  \n\t}\n", begun + "@@\n     if a {\n+        b\n     }\n", "\tif a {  \n\t\tb\n\t}\n"},
	} {
		if got, err := apply(c.text, c.patch); got != c.want {
			t.Errorf("%s: got %q, %v; want %q", name, got, err, c.want)
		}
	}
}

func TestDoubtfulPatchesAreRefused(t *testing.T) {
	for patch, want := range map[string]string{
		"@@\n-a\n+b\n":                           "names no file",
		begun + "*** End Patch\n":                "has no hunk",
		begun + "@@\n-a\nb\n+c\n":                "line 5 of the patch",
		begun + "@@\n-x\n+y\n":                   "2 times",
		begun + "@@ missing\n-x\n+y\n":           "2 times",
		begun + "@@ missing\n+y\n":               "not found",
		unified + "@@ -9 +9 @@\n-x\n+y\n":        "2 times",
		unified + "@@\n-a\n+b\n@@\n-a\n+c\n":     "overlap",
		unified + "@@\n-a\n+b\n@@\n-a z\n+c\n":   "hunk 2: the text was not found",
		"diff --git a/f b/f\nGIT binary patch\n": "binary",
	} {
		if got, err := apply("a\nx\nx\n", patch); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %q, %v; want an error with %q", patch, got, err, want)
		}
	}
}

func TestHeadersNameTheOperation(t *testing.T) {
	added, removed := []Hunk{{New: "x\n"}}, []Hunk{{Old: "x\n"}}
	got, err := Parse(`diff --git a/old name b/new
similarity index 100%
rename from old name
rename to new
diff --git a/run me b/run me
old mode 100644
new mode 100755
diff --git a/empty b/empty
new file mode 100644
index 0000000..e69de29
diff --git "a/caf\303\251" "b/caf\303\251"
--- /dev/null
+++ "b/caf\303\251"
@@
+x
--- a/gone	2020-01-01 00:00:00
+++ /dev/null
@@
-x
*** Add File: added
+x
*** Delete File: deleted
*** Update File: from
*** Move to: to
`)
	want := []File{
		{Path: "old name", MoveTo: "new"}, {Path: "run me", Mode: 0o755}, {Op: Add, Path: "empty"},
		{Op: Add, Path: "café", Hunks: added}, {Op: Delete, Path: "gone", Hunks: removed},
		{Op: Add, Path: "added", Hunks: added}, {Op: Delete, Path: "deleted"}, {Path: "from", MoveTo: "to"},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
}

// Lines that repeat need the right numbers; lines that are unique need none.
func TestADiffOfTwoTextsTurnsOneIntoTheOther(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	numbers := regexp.MustCompile(`(?m)^@@ -\d+`)
	for round := range 2000 {
		unique := round%2 == 0
		var before, after string
		for i := range 1 + random.IntN(40) {
			line := []string{"\n", "a\n", " a\n", "-- b\n"}[random.IntN(4)]
			if unique {
				line = strconv.Itoa(i) + line
			}
			before += line
			after += []string{"", "new\n", line + "new\n", line}[min(random.IntN(20), 3)]
		}
		before, after = strings.TrimSuffix(before, "\n"[:random.IntN(2)]), strings.TrimSuffix(after, "\n"[:random.IntN(2)])
		diff := workspace.Diff("f", []byte(before), []byte(after))
		if unique {
			diff = numbers.ReplaceAllString(diff, "@@ -"+strconv.Itoa(random.IntN(50)))
		}
		if got, err := apply(before, diff); diff != "" && got != after {
			t.Fatalf("%q with\n%s\ngives %q, %v; want %q", before, diff, got, err, after)
		}
	}
}

func FuzzPatch(f *testing.F) {
	f.Add("a\r\nb", unified+"@@ -1,2 +1 @@\n a\n-b\n\\ No newline at end of file\n")
	f.Add("\ta\n", begun+"@@ a\n+b\n*** End of File\n")
	f.Add("", "diff --git a/f b/g\nrename from f\nrename to g\n")
	f.Fuzz(func(t *testing.T, text, patch string) {
		files, _ := Parse(patch)
		for _, file := range files {
			got, err := Apply(text, file.Hunks)
			if err == nil && len(file.Hunks) == 0 && got != text {
				t.Errorf("no hunks gave %q", got)
			}
		}
	})
}
