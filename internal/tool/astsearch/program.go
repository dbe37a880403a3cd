package astsearch

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const overrideVariable = "BELAY_AST_GREP_BIN"

// program returns the ast-grep to run, or why there is none. It starts no process.
func (o Options) program() (string, error) {
	if !o.MayRun() {
		return "", errors.New("running ast-grep needs shell access (--allow-shell)")
	}
	if override := o.Env.Get(overrideVariable); override != "" {
		if err := o.checkOverride(override); err != nil {
			return "", fmt.Errorf("%s is refused: %w", overrideVariable, err)
		}
		return o.Workspace.Abs(override), nil
	}
	if _, err := o.Env.LookPath("ast-grep"); err == nil {
		return "ast-grep", nil
	}
	// On Linux, sg is also a link to newgrp, which runs a command as another group.
	if path, err := o.Env.LookPath("sg"); err == nil && !besideNewgrp(path) {
		return "sg", nil
	}
	return "", errors.New("ast-grep is not installed")
}

func besideNewgrp(path string) bool {
	_, err := os.Stat(filepath.Join(filepath.Dir(path), "newgrp"))
	return err == nil
}

func (o Options) checkOverride(path string) error {
	const allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_./+@:-"
	if strings.Trim(path, allowed) != "" {
		return errors.New("it may hold only letters, digits and _./+@:-")
	}
	if slices.Contains(strings.Split(path, "/"), "..") {
		return errors.New("it may not hold a .. segment")
	}
	if info, err := os.Stat(o.Workspace.Abs(path)); err != nil || !info.Mode().IsRegular() {
		return errors.New("it names no regular file; a relative path starts at the project root, and the PATH is searched only when it is unset")
	}
	return nil
}
