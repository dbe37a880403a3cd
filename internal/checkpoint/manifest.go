package checkpoint

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"belay/internal/disk"
)

// A manifest is a tree on disk: manifestMagic, then for each path, folders
// first, its fields, its name and a NUL. With it a killed turn can be
// completed, and a new session need not read every file again.
const (
	manifestMagic  = "belay tree 1\n"
	manifestFields = 2 + len(id{}) + 6*8
)

// lastManifest is where the manifest of the last turn that ended lies.
func (s *store) lastManifest() string { return filepath.Join(s.dir, "tree") }

func writeManifest(path string, t *tree) error {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, disk.FileMode)
	if err != nil {
		return err
	}
	w := bufio.NewWriterSize(f, 64<<10)
	_, _ = w.WriteString(manifestMagic) // Flush reports any failure
	for p, n := range t.all() {
		s, record := n.state, w.AvailableBuffer()
		record = append(append(record, byte(s.Kind), byte(s.Gap)), s.ID[:]...)
		for _, number := range [...]int64{int64(s.Mode), s.Size, s.Modified, n.stamp.Modified, n.stamp.Changed, int64(n.stamp.Inode)} {
			record = binary.BigEndian.AppendUint64(record, uint64(number))
		}
		_, _ = w.Write(append(append(record, p...), 0))
	}
	return errors.Join(w.Flush(), f.Sync(), f.Close())
}

func readManifest(path string, found func(p string, s state, seen disk.Stamp)) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	r := bufio.NewReaderSize(f, 64<<10)
	if magic, _ := r.ReadString('\n'); magic != manifestMagic {
		return fmt.Errorf("%s is not in a format that this belay knows", path)
	}
	var fields [manifestFields]byte
	number := func(i int) int64 { return int64(binary.BigEndian.Uint64(fields[2+len(id{})+8*i:])) }
	for {
		if _, err := io.ReadFull(r, fields[:]); errors.Is(err, io.EOF) {
			return nil
		}
		p, err := r.ReadString(0)
		if err != nil {
			return fmt.Errorf("read %s: %w", path, err)
		}
		s := state{Kind: kind(fields[0]), Gap: gap(fields[1]), ID: id(fields[2:]), Mode: fs.FileMode(number(0)), Size: number(1), Modified: number(2)}
		found(p[:len(p)-1], s, disk.Stamp{Modified: number(3), Changed: number(4), Inode: uint64(number(5))})
	}
}
