package checkpoint

import (
	"bytes"
	"encoding/binary"
	"errors"
	"os"
	"time"
)

// A gitIndex is git's index file, in version 2, 3 or 4 of gitformat-index(5).
// Reading it here takes a tenth of the time that git ls-files does.
type gitIndex struct {
	version, count uint32
	body           []byte
	// written is the file's time. An entry from that instant on may hide a later write.
	written int64
}

// An indexEntry is a file as git last saw it. Sizes and inodes are cut to 32 bits.
type indexEntry struct {
	// path is valid until the next entry.
	path              []byte
	id                id
	modified, changed int64
	inode, size       uint32
}

const (
	indexHeadSize   = 12
	indexEntrySize  = 62
	flagAssumeValid = 0x8000
	flagExtended    = 0x4000 // set for intent-to-add and skip-worktree
	flagStage       = 0x3000
	modeRegular     = 0o10
)

func readIndex(path string) (gitIndex, error) {
	e, err := lstat(path)
	if err != nil || e.kind != file {
		return gitIndex{}, errors.Join(err, os.ErrNotExist)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return gitIndex{}, err
	}
	if len(data) < indexHeadSize || string(data[:7]) != "DIRC\x00\x00\x00" || data[7] < 2 || data[7] > 4 {
		return gitIndex{}, errors.ErrUnsupported
	}
	return gitIndex{uint32(data[7]), binary.BigEndian.Uint32(data[8:]), data[indexHeadSize:], e.stamp.modified}, nil
}

// entries yields the ordinary, merged files, and stops at any damage.
func (x gitIndex) entries(yield func(indexEntry) bool) {
	var path []byte
	for left, rest := x.count, x.body; left > 0 && len(rest) > indexEntrySize+2; left-- {
		fields, flags, start := rest, binary.BigEndian.Uint16(rest[indexEntrySize-2:]), indexEntrySize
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
		e := indexEntry{path: path, id: id(fields[40:]), changed: instant(0), modified: instant(2), inode: word(5), size: word(9)}
		if word(6)>>12 == modeRegular && flags&(flagAssumeValid|flagExtended|flagStage) == 0 && !yield(e) {
			return
		}
	}
}

// offsetVarint decodes git's variable-width number.
func offsetVarint(data []byte) (value, width int) {
	for i, b := range data {
		if value = value<<7 | int(b&0x7f); b&0x80 == 0 {
			return value, i + 1
		}
		value++
	}
	return 0, len(data)
}

// isClean reports whether a file is untouched since git hashed it. Git marks an
// entry that it doubts with a size of zero.
func (x gitIndex) isClean(tracked indexEntry, e entry) bool {
	return e.kind == file && tracked.size != 0 && int64(tracked.size) == e.size && tracked.inode == uint32(e.stamp.inode) &&
		tracked.modified == e.stamp.modified && tracked.changed == e.stamp.changed && tracked.changed < x.written
}
