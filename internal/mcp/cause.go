package mcp

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// A reason is a failure in belay's own words.
type reason string

func (r reason) Error() string { return string(r) }

const errLost = reason("the connection was lost")

// cause names the kind of a failure. It never repeats the SDK's text, which can
// hold an address with a key in it, or whatever a server chose to send.
func cause(err error) string {
	if r, ok := errors.AsType[reason](err); ok {
		return r.Error()
	}
	if _, ok := errors.AsType[*net.DNSError](err); ok {
		return "its host name was not found"
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return "its certificate is not trusted"
	}
	if failed, ok := errors.AsType[*net.OpError](err); ok {
		return failed.Err.Error()
	}
	if refusal := refusalIn(err); refusal != nil {
		return fmt.Sprintf("it answered with error %d", refusal.Code)
	}
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return "it timed out"
	case errors.Is(err, context.Canceled):
		return "it was cancelled"
	case errors.Is(err, sdk.ErrSessionMissing):
		return "it has forgotten the session"
	}
	// The SDK reports an HTTP status only as its words.
	for status := http.StatusBadRequest; status <= http.StatusGatewayTimeout; status++ {
		if text := http.StatusText(status); text != "" && strings.HasSuffix(err.Error(), ": "+text) {
			return fmt.Sprintf("it answered HTTP %d %s", status, text)
		}
	}
	return "the connection ended, or the answer was not MCP"
}

// refusalIn returns the error that a server answered with, if err is one.
func refusalIn(err error) *jsonrpc.Error {
	// The SDK reports a closed connection and a failed transport with these codes.
	const clientClosing, rejected = -32003, -32005
	if wire, ok := errors.AsType[*jsonrpc.Error](err); ok && (wire.Code > clientClosing || wire.Code < rejected) {
		return wire
	}
	return nil
}
