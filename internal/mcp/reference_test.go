package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"belay/internal/config"
	"belay/internal/event"
	"belay/internal/testkit"
)

// reference returns the entry point of one of the protocol's own npm packages.
func reference(t *testing.T, name string) string {
	modules := os.Getenv("BELAY_TEST_NODE_MODULES")
	script := filepath.Join(modules, "@modelcontextprotocol", name, "dist", "index.js")
	if _, err := os.Stat(script); modules == "" || err != nil {
		t.Skipf("BELAY_TEST_NODE_MODULES does not name a folder with @modelcontextprotocol/%s", name)
	}
	return script
}

func TestTheReferenceEverythingServer(t *testing.T) {
	s, ctx := newServer(t, config.MCPServer{Command: "node", Args: []string{reference(t, "server-everything")}}), t.Context()
	wantText(t, "is 5")(s.Call(ctx, "get-sum", json.RawMessage(`{"a":2,"b":3}`)))
	wantText(t, "[image 1]")(s.Call(ctx, "get-tiny-image", json.RawMessage(`{}`)))
	wantText(t, "resource demo://")(s.Call(ctx, "get-resource-links", json.RawMessage(`{}`)))
	weather, err := s.Call(ctx, "get-structured-content", json.RawMessage(`{"location":"Chicago"}`))
	if must(t, err); strings.Count(weather.Text, "temperature") != 1 {
		t.Errorf("structured content should come once: %s", weather.Text)
	}
	wantText(t, "demo://resource/dynamic/text/{resourceId}")(s.Resources(ctx))
	wantText(t, "Resource 1")(s.Read(ctx, "demo://resource/dynamic/text/1"))
	wantText(t, "Oslo")(s.Prompts()[1].Get(ctx, "Oslo"))
}

func TestTheReferenceFilesystemServerWorksInTheRoots(t *testing.T) {
	s, ctx := newServer(t, config.MCPServer{Command: "node", Args: []string{reference(t, "server-filesystem")}}), t.Context()
	root := s.options.Roots[0]
	testkit.Eventually(t, "it has asked for the roots", func() bool {
		listed, _ := s.Call(ctx, "list_allowed_directories", json.RawMessage(`{}`))
		return strings.Contains(listed.Text, root)
	})
	path := filepath.Join(root, "note.txt")
	wantText(t, "wrote")(s.Call(ctx, "write_file", fmt.Appendf(nil, `{"path":%q,"content":"kept"}`, path)))
	if got, err := s.Call(ctx, "read_text_file", fmt.Appendf(nil, `{"path":%q}`, path)); err != nil || got.Text != "kept" {
		t.Errorf("read %q, %v", got.Text, err)
	}
	if got, err := s.Call(ctx, "read_text_file", fmt.Appendf(nil, `{"path":%q}`, path+".absent")); err != nil || !got.Failed {
		t.Errorf("a missing file gave %+v, %v", got, err)
	}
}

// The suite needs Node 22, and its servers listen on every interface.
func TestConformance(t *testing.T) {
	if os.Getenv("BELAY_TEST_MCP_CONFORMANCE") == "" {
		t.Skip("BELAY_TEST_MCP_CONFORMANCE does not name a suite, such as core")
	}
	self, _ := os.Executable()
	cmd := exec.Command("node", reference(t, "conformance"), "client", "--command", self, "--suite", os.Getenv("BELAY_TEST_MCP_CONFORMANCE"))
	cmd.Dir = t.TempDir()
	output, err := cmd.CombinedOutput()
	t.Logf("%s", output)
	must(t, err)
}

// conformingClient does as a user would: it calls every tool, and signs in when it is told to.
func conformingClient(address string) (status int) {
	dir, _ := os.MkdirTemp("", "belay-conformance-")
	defer os.RemoveAll(dir)
	var given struct {
		ID     string `json:"client_id"`
		Secret string `json:"client_secret"`
	}
	_ = json.Unmarshal([]byte(os.Getenv("MCP_CONFORMANCE_CONTEXT")), &given)
	oauth := config.MCPOAuth{ClientID: given.ID, ClientSecret: given.Secret, ClientMetadataURL: "https://conformance-test.local/client-metadata.json"}
	oauth.ClientCredentials = strings.Contains(os.Getenv("MCP_CONFORMANCE_SCENARIO"), "client-credentials")
	options := optionsIn(dir)
	options.Ask = func(_ context.Context, q event.Question) (event.Answer, error) {
		return event.Answer{Text: q.Choices[len(q.Choices)-2]}, nil // go on, with the defaults
	}
	pool := NewPool(options, []Definition{{Name: "suite", MCPServer: config.MCPServer{URL: address, OAuth: oauth}}})
	defer pool.Close()
	s, ctx := pool.Servers[0], context.Background()
	err := callEveryTool(ctx, s)
	for logins := 0; logins < 2 && errors.As(err, new(*LoginError)); logins++ {
		if err = s.Login(ctx, browse); err == nil {
			err = callEveryTool(ctx, s)
		}
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	return 0
}

func callEveryTool(ctx context.Context, s *Server) error {
	if err := s.Reconnect(ctx); err != nil {
		return err
	}
	for _, t := range s.Catalog().Tools {
		if _, err := s.Call(ctx, t.Name, json.RawMessage(`{"a":2,"b":3}`)); err != nil {
			return err
		}
	}
	return nil
}
