package git

import (
	"bytes"
	"crypto/sha1" //nolint:gosec // only its size is used
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// An Index is git's index file, in version 2, 3 or 4 of gitformat-index(5).
// Reading it here takes a tenth of the time that git ls-files does.
type Index struct {
	// Written is the file's time. An entry from that instant on may hide a later write.
	Written int64

	version, count uint32
	idSize         int
	body           []byte
}

// An IndexEntry is a file as git last saw it. Times are in nanoseconds, and
// sizes and inodes are cut to 32 bits.
type IndexEntry struct {
	// Path is valid until the next entry.
	Path, ID          []byte
	Modified, Changed int64
	Inode, Size       uint32
	// Ordinary is set for a regular, merged file whose changes git watches.
	Ordinary bool
}

const (
	indexHeadSize   = 12
	indexStatSize   = 40
	flagAssumeValid = 0x8000
	flagExtended    = 0x4000 // set for intent-to-add and skip-worktree
	flagStage       = 0x3000
	modeRegular     = 0o10
)

// ReadIndex reads the work tree's index. It starts no process.
func (r Repo) ReadIndex() (Index, error) {
	path := filepath.Join(r.GitDir, "index")
	info, err := os.Lstat(path)
	if err != nil || !info.Mode().IsRegular() {
		return Index{}, errors.Join(err, os.ErrNotExist)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return Index{}, err
	}
	if len(data) < indexHeadSize || string(data[:7]) != "DIRC\x00\x00\x00" || data[7] < 2 || data[7] > 4 {
		return Index{}, errors.ErrUnsupported
	}
	x := Index{info.ModTime().UnixNano(), uint32(data[7]), binary.BigEndian.Uint32(data[8:]), sha1.Size, data[indexHeadSize:]}
	if slices.Contains(ConfigValues(string(readStart(filepath.Join(r.CommonDir, "config"))), "extensions.objectformat"), "sha256") {
		x.idSize = sha256.Size
	}
	return x, nil
}

// Entries yields the entries in the order of their paths, and stops at any damage.
func (x Index) Entries(yield func(IndexEntry) bool) {
	var path []byte
	flagsAt := indexStatSize + x.idSize
	for left, rest := x.count, x.body; left > 0 && len(rest) > flagsAt+4; left-- {
		fields, flags, start := rest, binary.BigEndian.Uint16(rest[flagsAt:]), flagsAt+2
		if flags&flagExtended != 0 {
			start += 2
		}
		shared := 0
		if x.version == 4 {
			dropped, width := offsetVarint(rest[start:])
			shared, start = len(path)-dropped, start+width
		}
		length := bytes.IndexByte(rest[start:], 0)
		if length < 0 || shared < 0 || shared > len(path) {
			return
		}
		path = append(path[:shared], rest[start:start+length]...)
		end := start + length + 1
		if x.version < 4 {
			end = (end + 7) &^ 7
		}
		rest = rest[min(end, len(rest)):]

		word := func(i int) uint32 { return binary.BigEndian.Uint32(fields[4*i:]) }
		instant := func(i int) int64 { return time.Unix(int64(word(i)), int64(word(i+1))).UnixNano() }
		if !yield(IndexEntry{
			Path: path, ID: fields[indexStatSize:flagsAt], Changed: instant(0), Modified: instant(2), Inode: word(5), Size: word(9),
			Ordinary: word(6)>>12 == modeRegular && flags&(flagAssumeValid|flagExtended|flagStage) == 0,
		}) {
			return
		}
	}
}

// offsetVarint decodes git's variable-width number.
func offsetVarint(data []byte) (value, width int) {
	for i, b := range data {
		value = value<<7 | int(b&0x7f)
		if b&0x80 == 0 {
			return value, i + 1
		}
		value++
	}
	return 0, len(data)
}
