package checkpoint

import (
	"crypto/rand"
	"crypto/sha1"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"

	"github.com/gofrs/flock"

	"belay/internal/disk"
)

// A pack file is packMagic and a random generation, then for each content its
// id, its size and its bytes.
const (
	packMagic      = "belay contents 1\n"
	generationSize = 16
	packHeadSize   = len(packMagic) + generationSize
	recordHeadSize = sha1.Size + 8
)

// errUnsettled means that bytes do not match the id that they should have.
var errUnsettled = errors.New("the content does not match its checksum")

// A pack holds each content once, in one file that every process appends to.
type pack struct {
	path    string
	lock    *flock.Flock
	buffers sync.Pool

	mu   sync.Mutex
	file *os.File
	// generation changes when the pack is pruned, and so may have lost contents.
	generation string
	spans      map[id]span
	end        int64
	unsynced   bool
}

type span struct{ offset, size int64 }

func newPack(path string) *pack {
	return &pack{path: path, lock: flock.New(path + ".lock"), buffers: sync.Pool{New: func() any { return new([64 << 10]byte) }}}
}

func newPackHead() []byte { return []byte(packMagic + rand.Text()[:generationSize]) }

func recordHead(content id, size int64) []byte {
	return binary.BigEndian.AppendUint64(content[:], uint64(size))
}

func (p *pack) open() (err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.file, err = os.OpenFile(p.path, os.O_RDWR|os.O_CREATE, disk.FileMode); err != nil {
		return err
	}
	if err = p.lock.Lock(); err == nil {
		err = errors.Join(p.readHead(), p.lock.Unlock())
	}
	if err != nil {
		return errors.Join(err, p.file.Close())
	}
	return nil
}

func (p *pack) readHead() error {
	head := make([]byte, packHeadSize)
	_, err := p.file.ReadAt(head, 0)
	if errors.Is(err, io.EOF) {
		head = newPackHead()
		_, err = p.file.WriteAt(head, 0)
	}
	if err != nil {
		return err
	}
	if string(head[:len(packMagic)]) != packMagic {
		return fmt.Errorf("%s is not in a format that this belay knows: update belay, or delete its folder", p.path)
	}
	if string(head) != p.generation {
		p.generation, p.spans, p.end = string(head), map[id]span{}, int64(packHeadSize)
	}
	return p.catchUp()
}

// catchUp indexes what others appended, and cuts off what one of them died writing.
func (p *pack) catchUp() error {
	size, err := p.file.Seek(0, io.SeekEnd)
	if err != nil {
		return err
	}
	for head := make([]byte, recordHeadSize); p.end < size; {
		if _, err := p.file.ReadAt(head, p.end); err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		content, at := id(head), span{p.end + recordHeadSize, int64(binary.BigEndian.Uint64(head[sha1.Size:]))}
		if content == (id{}) || at.size < 0 || at.size > size-at.offset {
			return p.file.Truncate(p.end)
		}
		p.spans[content], p.end = at, at.offset+at.size
	}
	return nil
}

func (p *pack) find(content id) (span, bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	at, found := p.spans[content]
	return at, found
}

func (p *pack) has(content id) bool {
	_, found := p.find(content)
	return found
}

func (p *pack) size() int64 {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.end
}

// hash copies size bytes from r to w and returns their id.
func (p *pack) hash(w io.Writer, r io.Reader, size int64) (id, error) {
	buffer := p.buffers.Get().(*[64 << 10]byte)
	defer p.buffers.Put(buffer)
	sum := sha1.New()
	fmt.Fprintf(sum, "blob %d\x00", size)
	n, err := io.CopyBuffer(io.MultiWriter(sum, w), io.LimitReader(r, size), buffer[:])
	if err == nil && n < size {
		err = errUnsettled
	}
	return id(sum.Sum(nil)), err
}

// copyChecked copies size bytes from r to w, and fails unless they are content.
func (p *pack) copyChecked(w io.Writer, r io.Reader, content id, size int64) error {
	got, err := p.hash(w, r, size)
	if err == nil && got != content {
		return errUnsettled
	}
	return err
}

// put appends a content, which r yields.
func (p *pack) put(content id, size int64, r io.Reader) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if err := p.lock.Lock(); err != nil {
		return err
	}
	defer p.lock.Close()
	if err := p.catchUp(); err != nil {
		return err
	}
	w := io.NewOffsetWriter(p.file, p.end)
	_, err := w.Write(recordHead(content, size))
	if err == nil {
		err = p.copyChecked(w, r, content, size)
	}
	if err != nil {
		return errors.Join(err, p.file.Truncate(p.end))
	}
	p.spans[content] = span{p.end + recordHeadSize, size}
	p.end, p.unsynced = p.end+recordHeadSize+size, true
	return nil
}

// writeTo copies a content to w.
func (p *pack) writeTo(w io.Writer, content id) error {
	at, found := p.find(content)
	if !found {
		return errors.New("its content is no longer stored")
	}
	return p.copyChecked(w, p.section(at), content, at.size)
}

func (p *pack) section(at span) io.Reader { return io.NewSectionReader(p.file, at.offset, at.size) }

func (p *pack) sync() error {
	p.mu.Lock()
	unsynced := p.unsynced
	p.unsynced = false
	p.mu.Unlock()
	if !unsynced {
		return nil
	}
	return p.file.Sync()
}
