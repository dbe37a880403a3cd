package survey

import (
	"context"
	"math"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"belay/internal/printable"
	"belay/internal/project"
	"belay/internal/project/repomap"
	"belay/internal/tool"
)

func (t tools) handbook(ctx context.Context, _ tool.Call, _ struct{}) (tool.Result, error) {
	const outlineBytes = 2000
	p, err := t.detect(ctx)
	if err != nil {
		return tool.Result{}, err
	}
	symbols, err := repomap.Build(ctx, t.ws, p.Files, ".", nil)
	pipelines := matching(p, "{.github/workflows/*,.gitlab-ci.yml,.circleci/config.yml,azure-pipelines.yml,jenkinsfile,.ci/*}")
	var doc markdown
	doc.section("Purpose", purpose(p))
	doc.section("Layout", languages(p), strings.Join(layout(p), ", "))
	doc.section("Entry points", list(matching(p, "{,src/,src/bin/,cmd/*/,*/,{apps,packages,crates}/*/src/}{main,index,lib,app,cli,server,manage,__main__}.{go,rs,py,ts,tsx,js}")))
	doc.section("Commands", describePackages(p, p.Packages, false))
	doc.section("CI", append([]string{list(pipelines)}, pipelineCommands(p, pipelines)...)...)
	doc.section("Instructions and documents", list(matching(p, "{**/{agents,claude}.md,*.{md,rst},.github/contributing.md,{doc,docs}/*.{md,rst}}")))
	doc.section("Style settings", list(matching(p,
		"{.editorconfig,.prettierrc*,prettier.config.*,.eslintrc*,eslint.config.*,biome.json*,.golangci.*,{.,}ruff.toml,{.,}rustfmt.toml,.clang-format,.pre-commit-config.yaml}")))
	doc.section("Tests", list(testFolders(p)))
	doc.section("Recent commits", t.gitState(ctx, "").Commits...)
	doc.section("Key symbols", symbols.Render(outlineBytes))
	return tool.Result{Text: doc.String()}, err
}

func list(items []string) string { return strings.Join(printable.First(items, 30), ", ") }

// matching returns the files that fit a glob of lower-case names, in any letter case.
func matching(p *project.Project, glob string) (files []string) {
	deepest := strings.Count(glob, "/")
	if strings.Contains(glob, "**") {
		deepest = math.MaxInt
	}
	for _, file := range p.Files {
		if strings.Count(file.Path, "/") <= deepest && doublestar.MatchUnvalidated(glob, strings.ToLower(file.Path)) && !project.IsTest(file.Path) {
			files = append(files, file.Path)
		}
	}
	return files
}

// purpose is the README's first paragraph of prose.
func purpose(p *project.Project) string {
	const longest = 1500
	for _, readme := range matching(p, "readme{,.md,.rst,.txt}") {
		var paragraph []string
		for line := range strings.Lines(p.Text(readme) + "\n\n") {
			line = strings.TrimSpace(line)
			switch text := strings.Join(paragraph, " "); {
			case line != "" && strings.Trim(line, "=-") == "":
				paragraph = nil // it underlines a heading
			case line != "" && strings.IndexAny(line, "#<![`|") != 0:
				paragraph = append(paragraph, line)
			case text != "" && len(text) <= longest:
				return text
			default:
				paragraph = nil
			}
		}
	}
	return ""
}

// pipelineCommands returns the one-line run steps of CI, which say what a change must pass.
func pipelineCommands(p *project.Project, pipelines []string) (commands []string) {
	for _, file := range pipelines {
		for line := range strings.Lines(p.Text(file)) {
			command, isStep := strings.CutPrefix(strings.Trim(line, " -\t\n"), "run: ")
			if command = "  " + command; isStep && strings.Trim(command, " |>") != "" && !slices.Contains(commands, command) {
				commands = append(commands, command)
			}
		}
	}
	return printable.First(commands, 20)
}

func testFolders(p *project.Project) (folders []string) {
	for _, file := range p.Files {
		if project.IsTest(file.Path) && project.LanguageOf(file.Path).Name != "" {
			folders = append(folders, path.Dir(file.Path))
		}
	}
	slices.Sort(folders)
	return slices.Compact(folders)
}
