package cli

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	"mvdan.cc/sh/v3/syntax"

	"belay/internal/config"
)

// eachInDocs visits the first group of every match in the manual.
func eachInDocs(t *testing.T, pattern string, visit func(page, text string)) {
	matcher, found := regexp.MustCompile(pattern), 0
	for _, glob := range []string{"*.md", "docs/*.md", "examples/README.md", "examples/*/README.md"} {
		pages, _ := filepath.Glob(filepath.Join("..", "..", glob))
		for _, page := range pages {
			text, err := os.ReadFile(page)
			if err != nil {
				t.Fatal(err)
			}
			for _, match := range matcher.FindAllStringSubmatch(string(text), -1) {
				found++
				visit(page, match[1])
			}
		}
	}
	if found == 0 {
		t.Errorf("nothing in the manual matches %s", pattern)
	}
}

func TestTheManualsLinksLeadSomewhere(t *testing.T) {
	unlinkable := regexp.MustCompile(`[^a-z0-9 #\n-]`)
	eachInDocs(t, `\]\(([\w./#-]+)\)`, func(page, link string) {
		name, anchor, _ := strings.Cut(link, "#")
		target := page
		if name != "" {
			target = filepath.Join(filepath.Dir(page), name)
		}
		text, _ := os.ReadFile(target)
		headings := strings.ReplaceAll(unlinkable.ReplaceAllString(strings.ToLower(string(text)), ""), " ", "-")
		if _, err := os.Stat(target); err != nil || anchor != "" && !strings.Contains(headings, "#-"+anchor+"\n") {
			t.Errorf("%s links to %s", page, link)
		}
	})
}

// TestManual in cmd/belay runs the other examples.
func TestTheManualsCommandsThatNeedMoreAreAccepted(t *testing.T) {
	eachInDocs(t, "```sh\n([^`]*# needs [^`]*)```", func(page, script string) {
		file, err := syntax.NewParser().Parse(strings.NewReader(script), page)
		if err != nil {
			t.Errorf("%v in:\n%s", err, script)
			return
		}
		for node := range syntax.Preorder(file) {
			call, isCall := node.(*syntax.CallExpr)
			if !isCall || len(call.Args) < 2 || call.Args[0].Lit() != "belay" {
				continue
			}
			line := script[call.Args[1].Pos().Offset():call.End().Offset()]
			if err := accepts(strings.ReplaceAll(line, "\\\n", "")); err != nil {
				t.Errorf("%s: belay %s: %v", page, line, err)
			}
		}
	})
}

// accepts checks a command's name, flags and arguments without running it.
func accepts(line string) error {
	words, err := splitWords(line)
	if err != nil {
		return err
	}
	cmd, rest, err := (&cli{}).root().Find(words)
	if err != nil {
		return err
	}
	if err := cmd.ParseFlags(rest); err != nil {
		return err
	}
	if args := cmd.Flags().Args(); !cmd.HasParent() && len(args) > 0 && strings.Contains(args[0], " ") {
		return nil // a first message, which needs a terminal
	}
	return cmd.ValidateArgs(cmd.Flags().Args())
}

func manualPage(t *testing.T, name string) string {
	text, err := os.ReadFile(filepath.Join("..", "..", "docs", name))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestTheManualNamesEverySetting(t *testing.T) {
	page, seen := manualPage(t, "configuration.md"), map[*jsonschema.Schema]bool{nil: true}
	var walk func(section string, schema *jsonschema.Schema)
	walk = func(section string, schema *jsonschema.Schema) {
		if seen[schema] {
			return
		}
		seen[schema] = true
		for key, field := range schema.Properties {
			if !regexp.MustCompile("[`.\"]" + regexp.QuoteMeta(key) + "[`.\"]").MatchString(page) {
				t.Errorf("configuration.md leaves out %s%s", section, key)
			}
			walk(section+key+".", field)
		}
		walk(section+"NAME.", schema.AdditionalProperties)
	}
	walk("", config.Schema())
}

func TestEveryPackageIsInOneLayer(t *testing.T) {
	var placed []string
	for _, row := range regexp.MustCompile("(?m)^\\| (`[^|]+) \\|").FindAllStringSubmatch(manualPage(t, "architecture.md"), -1) {
		placed = append(placed, strings.Fields(strings.ReplaceAll(row[1], "`", ""))...)
	}
	folders, _ := fs.Glob(os.DirFS(".."), "[^.]*")
	if placed = slices.Sorted(slices.Values(append(placed, "testkit"))); !slices.Equal(placed, folders) {
		t.Errorf("architecture.md places\n%v\nbut there are\n%v", placed, folders)
	}
}
