package proc

import (
	"context"
	"errors"
	"io"
	"os"
	"reflect"
	"sync"
	"time"
)

// lateOutput is how long a pipe that a leftover child holds open is still
// read, for the sake of a filter such as >(tee log) that ends just after its shell.
const lateOutput = 100 * time.Millisecond

// Streams are a [Spec]'s streams as files that a process can inherit. A runner
// opens them, starts the process, calls Release, waits, and calls Finish.
type Streams struct {
	Stdin, Stdout, Stderr *os.File

	opened   []*os.File // those of the three that are not the caller's own
	feed     *os.File
	pumps    []*pump
	finished sync.Once
}

// OpenStreams passes files through and connects all other streams by pipes.
func OpenStreams(spec Spec) (*Streams, error) {
	s := &Streams{}
	var errIn, errOut, errErr error
	s.Stdin, errIn = s.input(spec.Stdin)
	s.Stdout, errOut = s.output(spec.Stdout)
	s.Stderr = s.Stdout
	if !sameWriter(spec.Stdout, spec.Stderr) {
		s.Stderr, errErr = s.output(spec.Stderr)
	}
	if err := errors.Join(errIn, errOut, errErr); err != nil {
		s.Finish()
		return nil, err
	}
	return s, nil
}

// Release closes our copies of the files, once the process has its own.
func (s *Streams) Release() {
	for _, file := range s.opened {
		file.Close()
	}
}

// Finish delivers all that the ended process wrote. What a leftover child
// writes later is read and dropped, so that it neither blocks nor dies of SIGPIPE.
func (s *Streams) Finish() {
	s.finished.Do(func() {
		s.Release()
		if s.feed != nil {
			s.feed.Close()
		}
		late, cancel := context.WithTimeout(context.Background(), lateOutput)
		defer cancel()
		for _, p := range s.pumps {
			select {
			case <-p.delivered:
			case <-late.Done():
				p.detach()
			}
		}
	})
}

func (s *Streams) input(from io.Reader) (*os.File, error) {
	switch from := from.(type) {
	case nil:
		return s.own(os.Open(os.DevNull))
	case *os.File:
		return from, nil
	}
	r, w, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	s.feed = w
	go func() {
		_, _ = io.Copy(w, from) // A process need not read all its input.
		w.Close()
	}()
	return s.own(r, nil)
}

func (s *Streams) output(to io.Writer) (*os.File, error) {
	switch to := to.(type) {
	case nil:
		return s.own(os.OpenFile(os.DevNull, os.O_WRONLY, 0))
	case *os.File:
		return to, nil
	}
	r, w, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	p := &pump{pipe: r, to: to, delivered: make(chan struct{})}
	s.pumps = append(s.pumps, p)
	go p.run()
	return s.own(w, nil)
}

func (s *Streams) own(file *os.File, err error) (*os.File, error) {
	if err != nil {
		return nil, err
	}
	file.Fd() // This makes the file blocking, as programs expect.
	s.opened = append(s.opened, file)
	return file, nil
}

func sameWriter(a, b io.Writer) bool {
	return (a == nil || reflect.ValueOf(a).Comparable()) && a == b
}

// A pump copies a pipe to a writer.
type pump struct {
	pipe      *os.File
	delivered chan struct{}
	mu        sync.Mutex
	to        io.Writer
}

var buffers = sync.Pool{New: func() any { return new([32 << 10]byte) }}

func (p *pump) run() {
	defer p.pipe.Close()
	buffer := buffers.Get().(*[32 << 10]byte)
	defer buffers.Put(buffer)
	// The wrapper hides the file's WriteTo, which would bring its own buffer.
	_, err := io.CopyBuffer(p, struct{ io.Reader }{p.pipe}, buffer[:])
	if !errors.Is(err, os.ErrDeadlineExceeded) {
		close(p.delivered)
		return
	}
	_ = p.pipe.SetReadDeadline(time.Time{})
	drain(p, p.pipe, buffer[:])
	close(p.delivered)
	_, _ = io.Copy(io.Discard, p.pipe)
}

// Write never fails: a writer that has failed must not stall the process.
func (p *pump) Write(data []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if _, err := p.to.Write(data); err != nil {
		p.to = io.Discard
	}
	return len(data), nil
}

// detach delivers what the pipe holds now and nothing more. Where pipes have
// no deadlines, it keeps only what has been read so far.
func (p *pump) detach() {
	if p.pipe.SetReadDeadline(time.Now()) == nil {
		<-p.delivered
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.to = io.Discard
}
