//go:build unix

package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/google/jsonschema-go/jsonschema"
)

// An editor is a client of belay acp that sees every message as it was sent.
type editor struct {
	*bench
	cmd      *exec.Cmd
	in       io.WriteCloser
	pipe     io.Closer
	out      *bufio.Scanner
	requests []string
	session  string
	// seen holds the messages that await has passed over, and the last one that it found.
	seen []string
}

type rpcMessage struct {
	ID             json.RawMessage
	Method         string
	Params, Result json.RawMessage
}

func (b *bench) editor(capabilities string, flags ...string) *editor {
	e := &editor{bench: b, cmd: b.belay(append([]string{"acp"}, flags...)...)}
	e.cmd.Dir = b.t.TempDir()
	out, err := e.cmd.StdoutPipe()
	must(b.t, err)
	e.in, err = e.cmd.StdinPipe()
	must(b.t, err)
	must(b.t, e.cmd.Start())
	e.pipe, e.out = out, bufio.NewScanner(out)
	stuck := time.AfterFunc(time.Minute, func() { _ = e.cmd.Process.Kill() })
	b.t.Cleanup(func() { _ = e.leave(); stuck.Stop() })
	e.send("initialize", `{"protocolVersion":1,"clientCapabilities":%s}`, capabilities)
	e.await(`"protocolVersion":1`)
	return e
}

func (e *editor) leave() error {
	_ = e.in.Close()
	for e.out.Scan() {
	}
	return e.cmd.Wait()
}

func (e *editor) send(method, params string, args ...any) {
	fmt.Fprintf(e.in, `{"jsonrpc":"2.0","id":%d,"method":%q,"params":%s}`+"\n", len(e.requests), method, fmt.Sprintf(params, args...))
	e.requests = append(e.requests, method)
}

func (e *editor) start(servers string) *editor {
	e.t.Helper()
	e.send("session/new", `{"cwd":%q,"mcpServers":[%s]}`, e.dir, servers)
	var result struct{ SessionID string }
	if err := json.Unmarshal(e.await("sessionId").Result, &result); err != nil {
		e.t.Fatalf("an update came before the session was known: %v", e.seen)
	}
	e.session = result.SessionID
	return e
}

func (e *editor) prompt(text string) {
	e.send("session/prompt", `{"sessionId":%q,"prompt":[{"type":"text","text":%q}]}`, e.session, text)
}

func (e *editor) respond(to rpcMessage, result string) {
	fmt.Fprintf(e.in, `{"jsonrpc":"2.0","id":%s,"result":%s}`+"\n", to.ID, result)
}

func (e *editor) choose(option string, shown ...string) {
	e.t.Helper()
	e.respond(e.await(append(shown, "session/request_permission")...), `{"outcome":{"outcome":"selected","optionId":"`+option+`"}}`)
}

// await reads on to the next message that holds all the texts.
func (e *editor) await(texts ...string) rpcMessage {
	e.t.Helper()
	for e.out.Scan() {
		var message rpcMessage
		must(e.t, json.Unmarshal(e.out.Bytes(), &message))
		e.conform(message)
		e.seen = append(e.seen, e.out.Text())
		found := true
		for _, text := range texts {
			found = found && strings.Contains(e.out.Text(), text)
		}
		if found {
			return message
		}
	}
	e.t.Fatalf("waited in vain for %q:\n%s", texts, strings.Join(e.seen, "\n"))
	return rpcMessage{}
}

// conform holds a message to the protocol's own schema, where that is installed.
func (e *editor) conform(message rpcMessage) {
	key, body := message.Method, message.Params
	if message.Result != nil {
		var n int
		must(e.t, json.Unmarshal(message.ID, &n))
		key, body = e.requests[n]+" response", message.Result
	}
	if schemas := protocolSchemas(); schemas != nil && body != nil {
		var value any
		must(e.t, json.Unmarshal(body, &value))
		schema, err := schemas[key]()
		must(e.t, err)
		if err := schema.Validate(value); err != nil {
			e.t.Errorf("%s breaks the schema: %.2000v", e.out.Text(), err)
		}
	}
}

func nodeModule(path string) (string, bool) {
	modules := os.Getenv("BELAY_TEST_NODE_MODULES")
	_, err := os.Stat(filepath.Join(modules, path))
	return filepath.Join(modules, path), modules != "" && err == nil
}

var protocolSchemas = sync.OnceValue(func() map[string]func() (*jsonschema.Resolved, error) {
	path, installed := nodeModule("@agentclientprotocol/sdk/schema/v1/schema.json")
	if !installed {
		return nil
	}
	data, _ := os.ReadFile(path)
	var whole jsonschema.Schema
	if err := json.Unmarshal(data, &whole); err != nil {
		panic(err)
	}
	schemas := map[string]func() (*jsonschema.Resolved, error){}
	for name, definition := range whole.Defs {
		key := fmt.Sprint(definition.Extra["x-method"])
		if strings.HasSuffix(name, "Response") {
			key += " response"
		}
		schemas[key] = sync.OnceValues(func() (*jsonschema.Resolved, error) {
			return (&jsonschema.Schema{Defs: whole.Defs, Ref: "#/$defs/" + name}).Resolve(nil)
		})
	}
	return schemas
})
