//go:build !linux && !darwin

package sandbox

import (
	"errors"
	"net"
	"net/netip"
	"os"
)

// Main does nothing: this system has no helper.
func Main() {}

func backends() []Backend { return nil }

func spawnHelper(Backend, *os.File) (*os.Process, error) { return nil, errors.ErrUnsupported }
func socketPair() (*net.UnixConn, *os.File, error)       { return nil, nil, errors.ErrUnsupported }
func packFiles([]*os.File) []byte                        { return nil }
func unpackFiles([]byte) []*os.File                      { return nil }
func stampOf(string) stamp                               { return stamp{} }
func identityOf(string) identity                         { return identity{} }
func servers() []netip.AddrPort                          { return nil }
func hostSockets() []string                              { return nil }
func landlockVersion() int                               { return 0 }
