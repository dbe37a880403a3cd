package project

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"
)

// A Language is what a source file is written in. The zero Language is for any other file.
type Language struct {
	Name      string
	Ecosystem Ecosystem
}

// LanguageOf tells a file's language by its extension.
func LanguageOf(file string) Language {
	switch strings.ToLower(path.Ext(file)) {
	case ".go":
		return Language{"Go", Go}
	case ".ts", ".tsx", ".mts", ".cts":
		return Language{"TypeScript", Node}
	case ".js", ".jsx", ".mjs", ".cjs", ".vue", ".svelte":
		return Language{"JavaScript", Node}
	case ".py", ".pyi":
		return Language{"Python", Python}
	case ".rs":
		return Language{"Rust", Rust}
	case ".java":
		return Language{"Java", JVM}
	case ".kt", ".kts":
		return Language{"Kotlin", JVM}
	case ".scala":
		return Language{"Scala", JVM}
	case ".c", ".h":
		return Language{Name: "C"}
	case ".cc", ".cpp", ".cxx", ".hpp", ".hh":
		return Language{Name: "C++"}
	case ".cs":
		return Language{Name: "C#"}
	case ".swift":
		return Language{Name: "Swift"}
	case ".rb":
		return Language{Name: "Ruby"}
	case ".php":
		return Language{Name: "PHP"}
	case ".sh", ".bash":
		return Language{Name: "Shell"}
	}
	return Language{}
}

// A Share is how many files one language has.
type Share struct {
	Language string
	Files    int
}

// Languages counts the source files, the commonest language first.
func (p *Project) Languages() []Share {
	counts := map[string]int{}
	for _, file := range p.Files {
		counts[LanguageOf(file.Path).Name]++
	}
	delete(counts, "")
	var shares []Share
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		shares = append(shares, Share{name, counts[name]})
	}
	slices.SortStableFunc(shares, func(a, b Share) int { return cmp.Compare(b.Files, a.Files) })
	return shares
}

// IsTest reports whether a file is a test, or data for one, by the usual naming.
func IsTest(file string) bool {
	stem := strings.TrimSuffix(path.Base(file), path.Ext(file))
	marked := slices.ContainsFunc([]string{"_test", ".test", "-test", ".spec", "_spec"}, func(end string) bool { return strings.HasSuffix(stem, end) })
	return marked || strings.HasPrefix(stem, "test_") || under(file, "test", "tests", "__tests__") || isFixture(file)
}

func isFixture(file string) bool { return under(file, "testdata", "fixtures", "__fixtures__") }

func isProse(file string) bool {
	return slices.Contains([]string{".md", ".rst", ".adoc"}, strings.ToLower(path.Ext(file)))
}

// TestFiles returns a package's test files in a folder, without those of packages nested in it.
func (p *Project) TestFiles(pkg Package, dir string) (files []string) {
	for _, file := range p.below(dir) {
		if name := file.Path; LanguageOf(name).Ecosystem == pkg.Ecosystem && IsTest(name) && !isFixture(name) && p.owners(name)[0].Dir == pkg.Dir {
			files = append(files, name)
		}
	}
	return files
}
