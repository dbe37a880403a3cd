package project

import (
	"path"
	"path/filepath"
	"strings"
)

func (p *Project) pythonGates(pkg Package) (gates []Gate) {
	if checker := p.pythonChecker(pkg); checker != "" {
		gates = append(gates, pkg.gate(Types, checker, p.pythonProgram(pkg, string(checker)), p.checkerTargets(pkg, checker)...))
	}
	if p.hasPythonProgram(pkg, "ruff") || p.configures(pkg, "ruff", "ruff.toml", ".ruff.toml") {
		gates = append(gates, pkg.gate(Lint, Ruff, p.pythonProgram(pkg, "ruff")+" check --no-fix", "."))
	}
	if p.TestFiles(pkg, pkg.Dir) != nil || p.configures(pkg, "pytest", "pytest.ini") {
		gates = append(gates, pkg.gate(Test, Pytest, p.pytestProgram(pkg)))
	}
	return gates
}

// pythonChecker picks the type checker that the project configures, or else one that is installed.
func (p *Project) pythonChecker(pkg Package) Tool {
	switch {
	case p.configures(pkg, "mypy", "mypy.ini", ".mypy.ini"):
		return Mypy
	case p.configures(pkg, "pyright", "pyrightconfig.json"):
		return Pyright
	case p.hasPythonProgram(pkg, "mypy"):
		return Mypy
	case p.hasPythonProgram(pkg, "pyright"):
		return Pyright
	}
	return ""
}

// checkerTargets leaves the choice of files to the checker's settings, where it has one.
func (p *Project) checkerTargets(pkg Package, checker Tool) []string {
	if checker == Pyright {
		return nil
	}
	for _, name := range []string{"mypy.ini", ".mypy.ini", "pyproject.toml", "setup.cfg"} {
		_, section, _ := strings.Cut(p.Text(pkg.file(name)), "mypy]")
		section, _, _ = strings.Cut(section, "\n[")
		if strings.Contains(section, "\nfiles") || strings.Contains(section, "\npackages") {
			return nil
		}
	}
	return []string{"."}
}

// configures reports whether a tool has a section in the shared settings, or a file of its own.
func (p *Project) configures(pkg Package, tool string, files ...string) bool {
	return strings.Contains(p.Text(pkg.file("pyproject.toml")), "[tool."+tool) ||
		strings.Contains(p.Text(pkg.file("setup.cfg")), tool+"]") || p.nearest(pkg.Dir, files...) != ""
}

func (p *Project) inVirtualEnv(pkg Package, program string) string {
	return p.installed(pkg.Dir, ".venv/bin/"+program, "venv/bin/"+program, ".venv/Scripts/"+program+".exe", "venv/Scripts/"+program+".exe")
}

func (p *Project) hasPythonProgram(pkg Package, program string) bool {
	return p.inVirtualEnv(pkg, program) != "" || p.onPath(program)
}

// pythonProgram starts a program from the virtual environment, else through the lockfile's manager, else from the PATH.
func (p *Project) pythonProgram(pkg Package, program string) string {
	if local := p.inVirtualEnv(pkg, program); local != "" {
		return local
	}
	if pkg.Manager != "pip" && p.onPath(pkg.Manager) {
		return pkg.Manager + " run " + program
	}
	return program
}

// pytestProgram prefers python -m, under which tests can import the package's own folder.
func (p *Project) pytestProgram(pkg Package) string {
	program := p.pythonProgram(pkg, "pytest")
	if program != "pytest" {
		return strings.TrimSuffix(program, "pytest"+path.Ext(program)) + "python -m pytest"
	}
	pytest, _ := p.env.LookPath("pytest")
	if python, err := p.env.LookPath("python3"); err == nil && filepath.Dir(python) == filepath.Dir(pytest) {
		return "python3 -m pytest"
	}
	return program
}
