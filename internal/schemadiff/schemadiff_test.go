package schemadiff

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
)

var update = flag.Bool("update", false, "rewrite the wanted changes in testdata")

func diff(name, old, now string) Changes {
	return compareUnits([]unit{{language: languageOf(name), named: true, old: []source{{name: name, text: old}}, new: []source{{name: name, text: now}}}})
}

func render(changes Changes) string {
	var text strings.Builder
	for _, c := range changes {
		fmt.Fprintf(&text, "%s %s: %s\n", c.Severity, c.Path, c.What)
	}
	return text.String()
}

// A sample is three files of an archive in testdata: two versions, and the changes
// between them. A new version that begins with "+" is a migration, added to the old.
type sample struct {
	name, old, now string
	want           *[]byte
}

func samples(t testing.TB, archive *txtar.Archive) (all []sample) {
	t.Helper()
	for files := range slices.Chunk(archive.Files, 3) {
		s := sample{files[0].Name, string(files[0].Data), string(files[1].Data), &files[2].Data}
		if added, found := strings.CutPrefix(s.now, "+"); found {
			s.now = s.old + added
		}
		all = append(all, s)
	}
	return all
}

func archives(t testing.TB) map[string]*txtar.Archive {
	names, _ := filepath.Glob("testdata/*.txtar")
	all := map[string]*txtar.Archive{}
	for _, name := range names {
		archive, err := txtar.ParseFile(name)
		if err != nil {
			t.Fatal(err)
		}
		all[name] = archive
	}
	return all
}

func TestSQLReadsAlikeWithOtherSpacing(t *testing.T) {
	const plain = "CREATE TABLE t (a int, -- first\n b text NOT NULL);"
	if got := render(diff("a.sql", plain, strings.NewReplacer("\n", "\r", " ", "\u00a0").Replace(plain))); got != "" {
		t.Error(got)
	}
}

func TestSamples(t *testing.T) {
	for name, archive := range archives(t) {
		for _, s := range samples(t, archive) {
			if got := render(diff(s.name, s.old, s.now)); *update {
				*s.want = []byte(got)
			} else if got != string(*s.want) {
				t.Errorf("%s: got\n%swant\n%s", s.name, got, *s.want)
			}
		}
		if *update {
			if err := os.WriteFile(name, txtar.Format(archive), 0o644); err != nil {
				t.Fatal(err)
			}
		}
	}
}

// checkText holds for any text: nothing panics, and it does not differ from itself.
func checkText(t *testing.T, name, old, text string) {
	diff(name, old, text)
	diff(name, text, old)
	for _, c := range diff(name, text, text) {
		if !strings.HasPrefix(c.What, "cannot be read") && !strings.HasPrefix(c.What, "too large") {
			t.Errorf("%+v between two copies of %q", c, text)
		}
	}
}

func FuzzAnyText(f *testing.F) {
	for _, archive := range archives(f) {
		for _, s := range samples(f, archive) {
			f.Add(filepath.Ext(s.name), s.old, s.now)
		}
	}
	f.Fuzz(func(t *testing.T, ext, old, text string) {
		if languageOf(ext) != "" {
			checkText(t, "a"+ext, old, text)
		}
	})
}

func TestMangledSamples(t *testing.T) {
	t.Parallel()
	rounds := 25
	if os.Getenv("BELAY_TEST_SLOW") != "" {
		rounds = 1500
	}
	for _, archive := range archives(t) {
		random := rand.New(rand.NewPCG(1, 2))
		for _, s := range samples(t, archive) {
			for range rounds {
				text := s.now
				for range 1 + random.IntN(4) {
					at, from := random.IntN(len(text)+1), random.IntN(len(s.now))
					text = text[:at] + s.now[from:min(len(s.now), from+random.IntN(12))] + text[min(len(text), at+random.IntN(12)):]
				}
				checkText(t, s.name, s.old, text[:len(text)-random.IntN(2)*random.IntN(len(text)+1)])
			}
		}
	}
}

// A record is a small schema that each language can write. Its values are sets of the letters a to c.
type record [3]struct {
	present, required bool
	values            uint8
}

// breaks is the rule itself: a field is gone, or something valid no longer is.
func (old record) breaks(now record) bool {
	for i, was := range old {
		is := now[i]
		if was.present && (!is.present || was.values&^is.values != 0) || is.present && is.required && (!was.present || !was.required) {
			return true
		}
	}
	return false
}

func (r record) write(style string, random *rand.Rand) string {
	var fields, required []string
	for _, i := range random.Perm(len(r)) {
		var values []string
		for _, bit := range random.Perm(3) {
			if r[i].values>>bit&1 == 1 {
				values = append(values, fmt.Sprintf("'%c'", 'a'+bit))
			}
		}
		pick := func(ifRequired, otherwise string) string {
			return map[bool]string{true: ifRequired, false: otherwise}[r[i].required]
		}
		if list := strings.Join(values, ", "); r[i].present {
			fields = append(fields, map[string]string{
				"sql":  fmt.Sprintf("`f%d` /* ; */ ENUM(%s) %s", i, list, pick("not NULL", "")),
				"ts":   fmt.Sprintf("f%d%s: %s // }\n", i, pick("", "?"), strings.Join(values, "\n| ")),
				"zod":  fmt.Sprintf("f%d: z.enum([%s])%s", i, list, pick("", ".optional()")),
				"json": fmt.Sprintf("'f%d': {'enum': [%s]}", i, list),
			}[style])
			required = append(required, pick(fmt.Sprintf("'f%d',", i), ""))
		}
	}
	frame := map[string]string{
		"sql": "CREATE TABLE t (%s);", "ts": "export interface T {%s}", "zod": "export const T = z.object({%s})",
		"json": "{'type': 'object', 'properties': {%s}, 'required': [" + strings.TrimSuffix(strings.Join(required, ""), ",") + "]}",
	}[style]
	text := fmt.Sprintf(frame, strings.Join(fields, ", "))
	if style == "json" || style == "ts" && random.IntN(2) == 0 {
		return strings.ReplaceAll(text, "'", `"`)
	}
	return text
}

func TestEveryLanguageAgreesWithTheRule(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(3, 4))
	verdicts := map[bool]int{}
	for range 400 {
		var old, now record
		for i := range old {
			old[i].present, old[i].required, old[i].values = random.IntN(4) > 0, random.IntN(2) == 0, uint8(1+random.IntN(7))
			if now[i] = old[i]; random.IntN(2) == 0 {
				now[i].present, now[i].required, now[i].values = random.IntN(4) > 0, random.IntN(2) == 0, uint8(1+random.IntN(7))
			}
		}
		verdicts[old.breaks(now)]++
		for style, name := range map[string]string{"sql": "a.sql", "ts": "a.ts", "zod": "a.ts", "json": "a.json"} {
			layout := rand.New(rand.NewPCG(uint64(verdicts[true]), 5))
			before, after := old.write(style, layout), now.write(style, layout)
			if changes := diff(name, before, after); len(changes.Only(Breaking)) > 0 != old.breaks(now) || old == now && len(changes) > 0 {
				t.Fatalf("%s\n%s\n%s", before, after, render(changes))
			}
		}
	}
	if min(verdicts[true], verdicts[false]) < 50 {
		t.Errorf("the cases are one-sided: %v", verdicts)
	}
}

func TestHugeShapesEndAsBreaking(t *testing.T) {
	t.Parallel()
	var doubling, chain, product strings.Builder
	for i := range 3000 {
		fmt.Fprintf(&chain, "type T%d = {a: T%d}\n", i, i+1)
	}
	for i := range 60 {
		fmt.Fprintf(&doubling, "type T%d = {a: T%d, b: T%[2]d}\n", i, i+1)
		fmt.Fprintf(&product, "({a%d: 1} | {b%[1]d: 1}) & ", i)
	}
	for _, c := range [][2]string{
		{"a.ts", "export type T = T0\n" + doubling.String() + "type T60 = 1"},
		{"a.ts", "export type T = T0\n" + chain.String() + "type T3000 = 1"},
		{"a.ts", "export type T = " + product.String() + "{z: 1}"},
		{"a.ts", "export type T = " + strings.Repeat("[", 20_000) + "1" + strings.Repeat("]", 20_000)},
		{"a.json", strings.Repeat(`{"items":`, 5000) + `{"const":1}` + strings.Repeat("}", 5000)},
	} {
		at := strings.LastIndex(c[1], "1")
		if changes := diff(c[0], c[1], c[1][:at]+"2"+c[1][at+1:]); len(changes.Only(Breaking)) == 0 {
			t.Errorf("%.60s: %s", c[1], render(changes))
		}
	}
}

func TestMigrationsAreGroupedAndOrdered(t *testing.T) {
	for name, want := range map[string]string{
		"db/schema.sql": "db/schema.sql", "db/001_a.up.sql": "db", "sql/V2__b.sql": "sql", "db/Migrations/add.sql": "db/Migrations",
		"prisma/migrations/20240101_init/migration.sql": "prisma/migrations", "1.sql": ".", "2024/a.ts": "2024/a.ts",
		"db/001_a.down.sql": "", "m/2024_x/down.sql": "", "sql/U2__b.sql": "", "a.test.ts": "", "node_modules/a/b.d.ts": "",
	} {
		if counts(name) != (want != "") || want != "" && unitOf(name) != want {
			t.Errorf("%s: counts %v in %s", name, counts(name), unitOf(name))
		}
	}
	order := []string{"m/V1__z.sql", "m/V1.1__a.sql", "m/V1_2__a.sql", "m/V2__a.sql", "m/V10__a.sql", "m/R__views.sql"}
	if !slices.IsSortedFunc(order, inVersionOrder) {
		t.Errorf("got %v", slices.SortedFunc(slices.Values(order), inVersionOrder))
	}
}

// BenchmarkMigrations adds a migration to 2,000 others, on 500 tables of 20 columns.
func BenchmarkMigrations(b *testing.B) {
	var text strings.Builder
	for i := range 500 {
		fmt.Fprintf(&text, "CREATE TABLE t%d (id serial PRIMARY KEY", i)
		for column := range 16 {
			fmt.Fprintf(&text, ",\n c%d varchar(40) NOT NULL DEFAULT ''", column)
		}
		fmt.Fprintf(&text, ");\nALTER TABLE t%d ADD a int;\nALTER TABLE t%[1]d ADD b int;\nALTER TABLE t%[1]d ADD c int;\n", i)
	}
	for b.Loop() {
		diff("a.sql", text.String(), text.String()+"ALTER TABLE t1 DROP a;")
	}
}
