package update

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"strings"

	"belay/internal/disk"
)

const maxProgram = 512 << 20

// Install replaces the program at each target in turn with the release's, whole or not at all.
// Processes that run the old one go on.
func (f Feed) Install(ctx context.Context, release Release, targets ...string) error {
	archive, err := f.download(ctx, release)
	if err != nil {
		return err
	}
	program, err := programIn(archive)
	if err != nil {
		return fmt.Errorf("%s: %w", release.archive, err)
	}
	for _, target := range targets {
		if err := replace(target, program); err != nil {
			return fmt.Errorf("cannot replace %s: %w; run this as its owner, or update it the way you installed it", target, err)
		}
	}
	return nil
}

func (f Feed) download(ctx context.Context, release Release) ([]byte, error) {
	body, err := f.get(ctx, release.archive)
	if err != nil {
		return nil, err
	}
	defer body.Close()
	archive, err := io.ReadAll(io.LimitReader(body, maxProgram))
	if err == nil && fmt.Sprintf("%x", sha256.Sum256(archive)) != release.sha256 {
		err = fmt.Errorf("%s does not match its checksum, so nothing was changed; try again later", release.archive)
	}
	return archive, err
}

func programIn(archive []byte) ([]byte, error) {
	unzipped, err := gzip.NewReader(bytes.NewReader(archive))
	if err != nil {
		return nil, err
	}
	files := tar.NewReader(unzipped)
	for {
		file, err := files.Next()
		switch {
		case errors.Is(err, io.EOF):
			return nil, errors.New("the archive holds no belay program")
		case err != nil:
			return nil, err
		case file.Typeflag == tar.TypeReg && file.Size <= maxProgram && strings.TrimSuffix(path.Clean(file.Name), ".exe") == "belay":
			return io.ReadAll(files)
		}
	}
}

func replace(target string, program []byte) error {
	if runtime.GOOS != "windows" {
		return disk.WriteFile(target, program)
	}
	// Windows lets a running program be renamed, but not replaced.
	aside := filepath.Join(filepath.Dir(target), "belay.old")
	if err := os.Rename(target, aside); err != nil {
		return err
	}
	if err := disk.WriteFile(target, program); err != nil {
		return errors.Join(err, os.Rename(aside, target))
	}
	return nil
}
