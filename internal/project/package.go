package project

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

// An Ecosystem is a family of languages with its build tools.
type Ecosystem string

// The ecosystems whose packages are found.
const (
	Go     Ecosystem = "go"
	Node   Ecosystem = "node"
	Python Ecosystem = "python"
	Rust   Ecosystem = "rust"
	JVM    Ecosystem = "jvm"
	// Make is a root with a Makefile and no other manifest.
	Make Ecosystem = "make"
)

// A Package is a folder that one ecosystem builds and tests as a unit.
type Package struct {
	// Dir is relative to the root. Manifest is a file's name in it, or "" for loose source files.
	Dir, Manifest string
	Ecosystem     Ecosystem
	Name          string
	// Manager is the program that the nearest lockfile belongs to, or the ecosystem's usual one.
	Manager string
	// Scripts are those of package.json.
	Scripts      map[string]string
	Dependencies []string
	// Problem is why the manifest could not be read.
	Problem error

	// isWorkspace marks the root of a Cargo workspace.
	isWorkspace bool
}

func (pkg Package) id() string { return pkg.Dir + "\x00" + string(pkg.Ecosystem) }

func (pkg Package) file(name string) string { return path.Join(pkg.Dir, name) }

// IsManifest reports whether a file makes its folder a package.
func IsManifest(file string) bool { return manifestEcosystem(file) != "" }

func manifestEcosystem(file string) Ecosystem {
	switch path.Base(file) {
	case "go.mod":
		return Go
	case "package.json":
		return Node
	case "pyproject.toml", "setup.py", "setup.cfg", "Pipfile", "pytest.ini":
		return Python
	case "Cargo.toml":
		return Rust
	case "pom.xml", "build.gradle", "build.gradle.kts":
		return JVM
	}
	return ""
}

func (p *Project) findPackages() {
	add := func(pkg Package) {
		if !slices.ContainsFunc(p.byDir[pkg.Dir], func(known Package) bool { return known.Ecosystem == pkg.Ecosystem }) {
			pkg = p.describe(pkg)
			p.Packages, p.byDir[pkg.Dir] = append(p.Packages, pkg), append(p.byDir[pkg.Dir], pkg)
		}
	}
	for _, file := range p.Files {
		if ecosystem := manifestEcosystem(file.Path); ecosystem != "" && !isFixture(file.Path) {
			add(Package{Dir: path.Dir(file.Path), Manifest: file.Name(), Ecosystem: ecosystem})
		}
	}
	if len(p.Packages) == 0 && p.Has("Makefile") {
		add(Package{Dir: ".", Manifest: "Makefile", Ecosystem: Make})
	}
	if !slices.ContainsFunc(p.Packages, func(pkg Package) bool { return pkg.Manifest != "Makefile" }) {
		// Python and Node run loose files, with no manifest at all.
		for _, file := range p.Files {
			if ecosystem := LanguageOf(file.Path).Ecosystem; ecosystem == Python || ecosystem == Node {
				add(Package{Dir: ".", Ecosystem: ecosystem})
			}
		}
	} else if p.Has("requirements.txt") {
		add(Package{Dir: ".", Manifest: "requirements.txt", Ecosystem: Python})
	}
	slices.SortStableFunc(p.Packages, func(a, b Package) int { return strings.Compare(path.Join("/", a.Dir), path.Join("/", b.Dir)) })
}

func (p *Project) describe(pkg Package) Package {
	var err error
	switch pkg.Ecosystem {
	case Go:
		pkg.Manager, pkg.Name = "go", moduleName(p.Text(pkg.file("go.mod")))
	case Node:
		err = p.describeNode(&pkg)
	case Python:
		err = p.describePython(&pkg)
	case Rust:
		err = p.describeRust(&pkg)
	case JVM:
		pkg.Manager = "gradle"
		if pkg.Manifest == "pom.xml" {
			pkg.Manager = "mvn"
		}
	case Make:
		pkg.Manager = "make"
	}
	if err != nil {
		pkg.Problem = fmt.Errorf("%s is not valid: %w", pkg.file(pkg.Manifest), err)
	}
	return pkg
}

func moduleName(goMod string) string {
	for line := range strings.Lines(goMod) {
		if words := strings.Fields(line); len(words) > 1 && words[0] == "module" {
			return strings.Trim(words[1], `"`)
		}
	}
	return ""
}

type packageJSON struct {
	Name, PackageManager          string
	Scripts                       map[string]json.RawMessage // people keep comments here, as lists
	Dependencies, DevDependencies map[string]json.RawMessage
}

func (p *Project) readPackageJSON(dir string) (manifest packageJSON, err error) {
	if file := path.Join(dir, "package.json"); p.Has(file) {
		err = json.Unmarshal([]byte(p.Text(file)), &manifest)
	}
	return manifest, err
}

func (p *Project) describeNode(pkg *Package) error {
	manifest, err := p.readPackageJSON(pkg.Dir)
	pkg.Name, pkg.Manager, pkg.Scripts = manifest.Name, p.nodeManager(pkg.Dir), map[string]string{}
	for name, value := range manifest.Scripts {
		var script string
		if json.Unmarshal(value, &script) == nil {
			pkg.Scripts[name] = script
		}
	}
	for _, group := range []map[string]json.RawMessage{manifest.Dependencies, manifest.DevDependencies} {
		for name := range group {
			pkg.Dependencies = append(pkg.Dependencies, name)
		}
	}
	slices.Sort(pkg.Dependencies)
	return err
}

// nodeManager goes by the nearest folder that has a packageManager field or a lockfile.
func (p *Project) nodeManager(dir string) string {
	locks := [][2]string{{"pnpm-lock.yaml", "pnpm"}, {"yarn.lock", "yarn"}, {"bun.lock", "bun"}, {"bun.lockb", "bun"}, {"package-lock.json", "npm"}}
	for _, each := range upward(dir) {
		manifest, _ := p.readPackageJSON(each)
		named, _, _ := strings.Cut(manifest.PackageManager, "@")
		if slices.ContainsFunc(locks, func(lock [2]string) bool { return lock[1] == named }) {
			return named
		}
		for _, lock := range locks {
			if _, err := p.ws.Stat(path.Join(each, lock[0])); err == nil {
				return lock[1]
			}
		}
	}
	return "npm"
}

func (p *Project) describePython(pkg *Package) error {
	var manifest struct {
		Project struct{ Name string }
		Tool    struct{ Poetry struct{ Name string } }
	}
	if p.Has(pkg.file("pyproject.toml")) {
		pkg.Manifest = "pyproject.toml"
	}
	err := toml.Unmarshal([]byte(p.Text(pkg.file("pyproject.toml"))), &manifest)
	pkg.Name = cmp.Or(manifest.Project.Name, manifest.Tool.Poetry.Name)
	switch lock := path.Base(p.nearest(pkg.Dir, "uv.lock", "poetry.lock", "pdm.lock", "Pipfile.lock")); lock {
	case ".":
		pkg.Manager = "pip"
	case "Pipfile.lock":
		pkg.Manager = "pipenv"
	default:
		pkg.Manager = strings.TrimSuffix(lock, ".lock")
	}
	return err
}

func (p *Project) describeRust(pkg *Package) error {
	var manifest struct {
		Package   struct{ Name string }
		Workspace *struct{}
	}
	err := toml.Unmarshal([]byte(p.Text(pkg.file("Cargo.toml"))), &manifest)
	pkg.Manager, pkg.Name, pkg.isWorkspace = "cargo", manifest.Package.Name, manifest.Workspace != nil
	return err
}
