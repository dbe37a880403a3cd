package survey

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"belay/internal/printable"
	"belay/internal/project"
	"belay/internal/tool"
	"belay/internal/tool/checks"
)

type inspectArgs struct {
	Package string `json:"package,omitempty" jsonschema:"folder or name: show this one, with its scripts and dependencies"`
}

func (t tools) inspect(ctx context.Context, _ tool.Call, args inspectArgs) (tool.Result, error) {
	p, err := t.detect(ctx)
	if err != nil {
		return tool.Result{}, err
	}
	if args.Package != "" {
		packages, err := p.Select(args.Package)
		return tool.Result{Text: describePackages(p, packages, true)}, err
	}
	return tool.Textf("%s\n%s\n%s", languages(p), t.gitState(ctx, "").headline(), describePackages(p, p.Packages, len(p.Packages) <= 2)), nil
}

func languages(p *project.Project) string {
	var shares []string
	for _, share := range p.Languages() {
		shares = append(shares, fmt.Sprint(share.Language, " ", share.Files))
	}
	return strings.TrimSuffix(fmt.Sprintf("%d files: %s", len(p.Files), strings.Join(shares, ", ")), ": ")
}

// describePackages gives the commands of the first few packages, and names the rest.
func describePackages(p *project.Project, packages []project.Package, detailed bool) string {
	const described, named = 8, 100
	if len(packages) == 0 {
		return "No package manifest."
	}
	var lines []string
	for i, pkg := range packages {
		lines = append(lines, printable.OneLine(fmt.Sprintf("Package %s %s (%s, %s)", pkg.Dir, pkg.Name, pkg.Ecosystem, pkg.Manager)))
		if pkg.Problem != nil {
			lines = append(lines, "  "+pkg.Problem.Error())
		}
		if i == named {
			return strings.Join(append(lines, fmt.Sprintf("and %d more packages", len(packages)-i-1)), "\n")
		}
		if i >= described {
			continue
		}
		for _, gate := range p.Gates(pkg) {
			lines = append(lines, fmt.Sprintf("  %s: %s", gate.Kind, checks.Text(".", gate.Argv())))
		}
		if detailed {
			lines = append(lines, manifestDetails(pkg)...)
		}
	}
	return strings.Join(lines, "\n")
}

func manifestDetails(pkg project.Package) (lines []string) {
	for _, name := range slices.Sorted(maps.Keys(pkg.Scripts)) {
		lines = append(lines, fmt.Sprintf("  script %s: %s", name, pkg.Scripts[name]))
	}
	if len(pkg.Dependencies) > 0 {
		lines = append(lines, "  dependencies: "+strings.Join(printable.First(pkg.Dependencies, 60), " "))
	}
	return lines
}

// layout counts the files in each top folder, and one level down in a folder that holds most of them.
func layout(p *project.Project) []string {
	top, counts := map[string]int{}, map[string]int{}
	for _, file := range p.Files {
		name, _, _ := strings.Cut(file.Path, "/")
		top[name]++
	}
	for _, file := range p.Files {
		parts := strings.SplitN(file.Path, "/", 3)
		if len(parts) == 3 && top[parts[0]] > len(p.Files)/3 {
			counts[parts[0]+"/"+parts[1]]++
		} else if len(parts) > 1 {
			counts[parts[0]]++
		}
	}
	var folders []string
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		folders = append(folders, fmt.Sprintf("%s/ (%d)", name, counts[name]))
	}
	return printable.First(folders, 60)
}
