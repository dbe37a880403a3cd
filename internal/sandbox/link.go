package sandbox

import (
	"encoding/gob"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"sync"

	"belay/internal/proc"
)

// A request asks the helper for one thing.
type request struct {
	SetUp *setUp
	// View comes with a socket, which becomes the link for its Run requests.
	View *policy
	// Run comes with a socket and the three streams.
	Run *command
	// Listen and Dial are addresses inside. The reply comes with the socket.
	Listen, Dial string
	// Servers asks what listens inside.
	Servers bool
}

type setUp struct {
	Backend     Backend
	Temp, Store string
	// Overlays are the user's cache folders, by variable.
	Overlays map[string]string
}

type command struct {
	Argv  []string
	Dir   string
	Env   proc.Env
	Sweep bool
}

type reply struct {
	Error    string
	NotFound bool
	// Overlaid says where each overlay that could be made is mounted.
	Overlaid map[string]string
	Servers  []netip.AddrPort
}

func failure(err error) reply {
	if err == nil {
		return reply{}
	}
	return reply{Error: err.Error()}
}

// A link carries requests and replies, and open files with them. The encoding
// is gob because arguments and paths need not be UTF-8.
type link struct {
	conn    *net.UnixConn
	encoder *gob.Encoder
	decoder *gob.Decoder

	mu                 sync.Mutex
	outgoing, incoming []*os.File
}

func newLink(conn *net.UnixConn) *link {
	l := &link{conn: conn}
	l.encoder, l.decoder = gob.NewEncoder(l), gob.NewDecoder(l)
	return l
}

func (l *link) call(r request, files ...*os.File) (reply, []*os.File, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	var answer reply
	l.outgoing = files
	err := l.encoder.Encode(r)
	if err == nil {
		err = l.decoder.Decode(&answer)
	}
	if err != nil {
		return answer, nil, fmt.Errorf("the sandbox's helper does not answer: %w", err)
	}
	if answer.Error != "" {
		err = errors.New(answer.Error)
	}
	return answer, l.takeFiles(), err
}

// serve answers requests until the link closes. It closes the files that
// handle is given and those that it returns.
func (l *link) serve(handle func(request, []*os.File) (reply, []*os.File)) {
	for {
		var r request
		if l.decoder.Decode(&r) != nil {
			return
		}
		given := l.takeFiles()
		answer, returned := handle(r, given)
		closeFiles(given)
		l.outgoing = returned
		_ = l.encoder.Encode(answer) // The next read fails too.
		closeFiles(returned)
	}
}

func (l *link) takeFiles() []*os.File {
	files := l.incoming
	l.incoming = nil
	return files
}

func (l *link) Write(data []byte) (int, error) {
	n, _, err := l.conn.WriteMsgUnix(data, packFiles(l.outgoing), nil)
	l.outgoing = nil
	if err != nil || n == len(data) {
		return n, err
	}
	rest, err := l.conn.Write(data[n:])
	return n + rest, err
}

func (l *link) Read(data []byte) (int, error) {
	var control [64]byte
	n, size, _, _, err := l.conn.ReadMsgUnix(data, control[:])
	if err != nil {
		return 0, err
	}
	l.incoming = append(l.incoming, unpackFiles(control[:size])...)
	return n, nil
}

func unixConn(file *os.File) (*net.UnixConn, error) {
	conn, err := net.FileConn(file)
	if err != nil {
		return nil, err
	}
	return conn.(*net.UnixConn), nil
}

func closeFiles(files []*os.File) {
	for _, file := range files {
		file.Close()
	}
}
