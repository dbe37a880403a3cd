package repomap

import (
	"fmt"
	"hash/maphash"
	"math/rand/v2"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"belay/internal/project"
	"belay/internal/workspace"
)

func definedIn(file, text string) string {
	s := &scanner{seed: maphash.MakeSeed()}
	s.scan(file, []byte(text), true)
	var found []string
	for _, symbol := range s.symbols {
		found = append(found, fmt.Sprint(symbol.line, ":", symbol.name))
	}
	return strings.Join(found, " ")
}

var samples = []struct{ file, text, want string }{
	{"a.go", "package a\n// func No()\nvar s = `\nfunc No()\n`\nfunc (t *T[K]) Yes() {\n\tvar local int\n}\ntype T[K any] struct{}", "3:s 6:Yes 9:T"},
	{"b.go", "package b\nimport (\n\tno \"x\"\n)\nconst (\n\tA = iota\n\t// No\n\tB\n)\nvar (\n\tC = T{\n\t\tno: 1,\n\t}\n)\nfunc f() {\n\tno()\n}", "6:A 8:B 11:C 15:f"},
	{"a.ts", "export default class A {\n  async run(x) {\n    if (x) {\n    const y = 1\n}\n/*\nfunction no() {} */\nexport const f = () => 1", "1:A 2:run 8:f"},
	{"a.py", "class A:\n    '''\n    def no(): pass\n    '''\n    async def yes(self): pass", "1:A 5:yes"},
	{"a.rs", "pub(crate) struct A<'a>(&'a str);\nimpl A<'_> {\n    pub const fn new() {}\n}", "1:A 3:new"},
	{"A.java", "public class A {\n    static int size(int a) {\n        return other(a);\n    }\n}", "1:A 2:size"},
	{"a.c", "struct point {\n};\nstatic struct point *make(void)\n{\n\tcall(1);\n}", "1:point 3:make"},
	{"a.rb", "module A\n  def self.go\n  end\nend", "1:A 2:go"},
	{"a.sh", "# no() {\nyes() {\n  call\n}", "2:yes"},
}

func TestDefinitions(t *testing.T) {
	for _, sample := range samples {
		for _, text := range []string{sample.text, "\uFEFF" + strings.ReplaceAll(sample.text, "\n", "\r\n")} {
			if got := definedIn(sample.file, text); got != sample.want {
				t.Errorf("%q: got %s, want %s", text, got, sample.want)
			}
		}
	}
}

func TestMangledSourceGivesNamesThatItHolds(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		piece := func() string {
			text := samples[random.IntN(len(samples))].text
			start := random.IntN(len(text))
			return text[start : start+random.IntN(len(text)-start+1)]
		}
		text := piece() + piece() + piece()
		for definition := range strings.FieldsSeq(definedIn(samples[random.IntN(len(samples))].file, text)) {
			if _, name, _ := strings.Cut(definition, ":"); !strings.Contains(text, name) {
				t.Fatalf("%q does not hold %s", text, name)
			}
		}
	}
}

func TestCountsAgreeWithAMap(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	s, names, want := &scanner{seed: maphash.MakeSeed()}, newCensus(), map[string]int32{}
	for range 30 {
		words := make([]string, random.IntN(8000))
		for i := range words {
			words[i] = fmt.Sprint("w", random.IntN(1+random.IntN(20_000)))
		}
		s.scan("a.py", []byte(strings.Join(words, " ")), false)
		names.add(s.names)
		slices.Sort(words)
		for _, word := range slices.Compact(words) {
			want[word]++
		}
	}
	for word, files := range want {
		if got := names.others(s.hash([]byte(word))); got != files-1 {
			t.Fatalf("%s is in %d other files, not %d", word, files-1, got)
		}
	}
}

func TestRankingAndBudget(t *testing.T) {
	tree := "-- store/store.go --\npackage store\nfunc Join() {}\nfunc Open() {}\nconst Token = \"made-up\"\n"
	for i := range 50 {
		tree += fmt.Sprintf("-- use/f%d.go --\npackage use\nfunc Caller%[1]d() { store.Open(); strings.Join() }\n", i)
	}
	dir := t.TempDir()
	if err := txtar.Write(txtar.Parse([]byte(tree)), dir); err != nil {
		t.Fatal(err)
	}
	ws, err := workspace.Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	defer ws.Close()
	files, _ := project.Files(t.Context(), ws, ".")
	m, _ := Build(t.Context(), ws, files, ".", nil)
	best := func() string { return m.sources[m.ranks[0].file].definitions[m.ranks[0].item].signature }
	whole := m.Render(1 << 20)
	if best() != "func Open() {}" || !strings.Contains(whole, "Join() {} [0]\n 3: func Open() {} [50]") || strings.Contains(whole, "made-up") {
		t.Errorf("the best is %s, in:\n%s", best(), whole)
	}
	for budget := 200; budget < len(whole); budget += 37 {
		if text := m.Render(budget); len(text) > budget || !strings.Contains(text, "Open") {
			t.Fatalf("within %d bytes:\n%s", budget, text)
		}
	}
	if m, _ = Build(t.Context(), ws, files, ".", []string{"caller49"}); best() != "func Caller49()" {
		t.Errorf("with a focus, the best is %s", best())
	}
}

// BenchmarkBuild maps Go's own source.
func BenchmarkBuild(b *testing.B) {
	goroot, err := exec.Command("go", "env", "GOROOT").Output()
	if err != nil {
		b.Fatal(err)
	}
	b.ReportAllocs()
	root := filepath.Join(strings.TrimSpace(string(goroot)), "src")
	ws, err := workspace.Open(root)
	if err != nil {
		b.Fatal(err)
	}
	defer ws.Close()
	for b.Loop() {
		files, _ := project.Files(b.Context(), ws, ".")
		if _, err := Build(b.Context(), ws, files, ".", nil); err != nil {
			b.Fatal(err)
		}
	}
}
