// Package project finds out what a workspace holds: its languages, its packages
// with their package managers, and the commands that build, check and test
// them. It only reads files, and runs nothing.
package project

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"belay/internal/disk"
	"belay/internal/printable"
	"belay/internal/proc"
	"belay/internal/workspace"
)

// A Project is a workspace as [Detect] found it.
type Project struct {
	// Files are the project's own, by path: not ignored, secret or vendored.
	Files []workspace.Entry
	// Packages are by folder, the root's first. One folder can hold several ecosystems.
	Packages []Package

	byDir map[string][]Package
	ws    *workspace.Workspace
	env   proc.Env
}

// Detect reads the workspace. The PATH of env says which programs are installed.
func Detect(ctx context.Context, ws *workspace.Workspace, env proc.Env) (*Project, error) {
	files, err := Files(ctx, ws, ".")
	if err != nil {
		return nil, err
	}
	p := &Project{Files: files, byDir: map[string][]Package{}, ws: ws, env: env}
	p.findPackages()
	return p, nil
}

// Files lists the regular files under dir, without those of other people's code.
func Files(ctx context.Context, ws *workspace.Workspace, dir string) ([]workspace.Entry, error) {
	return ws.List(ctx, dir, func(e workspace.Entry) bool {
		below := strings.TrimPrefix(e.Path, dir+"/")
		return e.Type().IsRegular() && !under(below, "node_modules", "vendor", "site-packages", ".venv", "__pycache__")
	})
}

// under reports whether a folder above file has one of these names.
func under(file string, names ...string) bool {
	for folder := range strings.SplitSeq(path.Dir(file), "/") {
		if slices.Contains(names, folder) {
			return true
		}
	}
	return false
}

// Select returns the packages with this name or in this folder. The empty name
// stands for those at the root, or else for the only folder that has any.
func (p *Project) Select(name string) ([]Package, error) {
	if len(p.Packages) == 0 {
		return nil, fmt.Errorf("found no go.mod, package.json, pyproject.toml, Cargo.toml or other manifest in %s", p.ws.Root())
	}
	dir, _ := p.ws.Resolve(cmp.Or(name, "."))
	if first := p.Packages[0].Dir; name == "" && first == p.Packages[len(p.Packages)-1].Dir {
		dir = first
	}
	if found := p.byDir[dir]; len(found) > 0 {
		return found, nil
	}
	if name == "" {
		return nil, fmt.Errorf("the root is no package; name one of %s", p.Choices())
	}
	if found := p.filter(func(pkg Package) bool { return pkg.Name == name }); len(found) > 0 {
		return found, nil
	}
	return nil, fmt.Errorf("there is no package %q; name one of %s", name, p.Choices())
}

// Choices lists the packages' folders for a message.
func (p *Project) Choices() string {
	const most = 40
	var dirs []string
	for _, pkg := range p.Packages {
		dirs = append(dirs, pkg.Dir)
	}
	return strings.Join(printable.First(slices.Compact(dirs), most), ", ")
}

// owners returns the packages that a resolved path belongs to: the nearest of
// its language's ecosystem, or else all in the nearest folder that has any.
func (p *Project) owners(file string) (nearest []Package) {
	ecosystem := LanguageOf(file).Ecosystem
	for _, dir := range upward(file) {
		for _, pkg := range p.byDir[dir] {
			if pkg.Ecosystem == ecosystem {
				return []Package{pkg}
			}
		}
		if nearest == nil {
			nearest = p.byDir[dir]
		}
	}
	return nearest
}

// Affected returns the packages that own any of these paths.
func (p *Project) Affected(files []string) []Package {
	owners := map[string]bool{}
	for _, file := range files {
		for _, pkg := range p.owners(file) {
			owners[pkg.id()] = true
		}
	}
	return p.filter(func(pkg Package) bool { return owners[pkg.id()] })
}

// withDependents adds the packages that depend on these, directly or not. Only
// package.json is read for dependencies.
func (p *Project) withDependents(packages []Package) []Package {
	ids, names := map[string]bool{}, map[string]bool{}
	for len(packages) > 0 {
		for _, pkg := range packages {
			ids[pkg.id()], names[pkg.Name] = true, true
		}
		packages = p.filter(func(pkg Package) bool {
			return !ids[pkg.id()] && slices.ContainsFunc(pkg.Dependencies, func(name string) bool { return name != "" && names[name] })
		})
	}
	return p.filter(func(pkg Package) bool { return ids[pkg.id()] })
}

func (p *Project) filter(keep func(Package) bool) []Package {
	return slices.DeleteFunc(slices.Clone(p.Packages), func(pkg Package) bool { return !keep(pkg) })
}

// Has reports whether a path is among the project's files.
func (p *Project) Has(file string) bool {
	_, found := p.search(file)
	return found
}

func (p *Project) search(file string) (at int, found bool) {
	return slices.BinarySearchFunc(p.Files, file, func(e workspace.Entry, file string) int { return strings.Compare(e.Path, file) })
}

// below returns the files in a folder, at any depth.
func (p *Project) below(dir string) []workspace.Entry {
	if dir == "." {
		return p.Files
	}
	start, _ := p.search(dir + "/")
	end, _ := p.search(dir + string('/'+1))
	return p.Files[start:end]
}

// Text returns the content of one of the project's files, or "".
func (p *Project) Text(file string) string {
	if !p.Has(file) {
		return ""
	}
	data, _ := p.ws.ReadFile(file)
	return disk.Text(data)
}

// upward returns dir and each folder above it, up to the root.
func upward(dir string) []string {
	dirs := []string{dir}
	for dir != path.Dir(dir) {
		dir = path.Dir(dir)
		dirs = append(dirs, dir)
	}
	return dirs
}

// nearest returns the path of the first of names in dir or a folder above it, or "".
// It also sees what git ignores.
func (p *Project) nearest(dir string, names ...string) string {
	for _, each := range upward(dir) {
		for _, name := range names {
			if _, err := p.ws.Stat(path.Join(each, name)); err == nil {
				return path.Join(each, name)
			}
		}
	}
	return ""
}
