//go:build !linux && !darwin

package workspace

import "os"

func attributesOf(*os.File) attributes { return nil }

func (attributes) giveTo(*os.File) error { return nil }
