package main

import (
	"bufio"
	"context"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/doorseal/doorseal/internal/testenv"
	"github.com/doorseal/doorseal/internal/testenv/agents"
)

// An mcpProject is a folder with MCP servers, and a throw-away home.
type mcpProject struct {
	testing.TB
	dir, home string
}

func newMCPProject(t testing.TB, servers string) *mcpProject {
	p := &mcpProject{t, t.TempDir(), t.TempDir()}
	p.write(".mcp.json", `{"mcpServers": {`+servers+`}}`)
	return p
}

func (p *mcpProject) write(name, content string) {
	if err := os.WriteFile(filepath.Join(p.dir, name), []byte(content), 0o644); err != nil {
		p.Fatal(err)
	}
}

func (p *mcpProject) command(line string, env ...string) *exec.Cmd {
	args := strings.Fields(line)
	cmd := exec.CommandContext(p.Context(), args[0], args[1:]...)
	cmd.Dir, cmd.Env = p.dir, append(env, "HOME="+p.home, "DOORSEAL_SYSTEM_ROOT="+p.home, "PATH="+os.Getenv("PATH"))
	return cmd
}

func (p *mcpProject) run(lines ...string) {
	p.Helper()
	for _, line := range lines {
		if out, err := p.command(line).CombinedOutput(); err != nil {
			p.Fatalf("%s: %v\n%s", line, err, out)
		}
	}
}

// connect returns a client that lets its server sample.
func (p *mcpProject) connect(transport sdk.Transport) *sdk.ClientSession {
	p.Helper()
	client := sdk.NewClient(&sdk.Implementation{Name: "test", Version: "1"}, &sdk.ClientOptions{
		CreateMessageHandler: func(context.Context, *sdk.CreateMessageRequest) (*sdk.CreateMessageResult, error) { //nolint:staticcheck // servers still ask
			return &sdk.CreateMessageResult{Model: "m", Role: "assistant", Content: &sdk.TextContent{Text: "sampled by the client"}}, nil //nolint:staticcheck // as above
		},
	})
	session, err := client.Connect(p.Context(), transport, nil)
	if err != nil {
		p.Fatal(err)
	}
	p.Cleanup(func() { _ = session.Close() })
	return session
}

func (p *mcpProject) start(line string) *sdk.ClientSession {
	cmd := p.command(line)
	cmd.Cancel = func() error { return nil } // the session ends it
	return p.connect(&sdk.CommandTransport{Command: cmd})
}

func (p *mcpProject) call(session *sdk.ClientSession, tool string, arguments map[string]any, want string) {
	p.Helper()
	result, err := session.CallTool(p.Context(), &sdk.CallToolParams{Name: tool, Arguments: arguments})
	if err != nil || !strings.Contains(result.Content[0].(*sdk.TextContent).Text, want) {
		p.Fatalf("%s gave %+v, %v", tool, result, err)
	}
}

// offersTheSame compares all that two sessions show a model.
func (p *mcpProject) offersTheSame(direct, proxied *sdk.ClientSession) {
	p.Helper()
	offer := func(session *sdk.ClientSession) []any {
		tools, err := session.ListTools(p.Context(), nil)
		if err != nil || len(tools.Tools) < 10 {
			p.Fatal(tools, err)
		}
		prompts, _ := session.ListPrompts(p.Context(), nil) // one server has none
		return []any{session.InitializeResult(), tools, prompts}
	}
	if want, got := offer(direct), offer(proxied); !reflect.DeepEqual(got, want) {
		p.Errorf("the proxy offers %+v, and the server %+v", got, want)
	}
}

const referenceServers = `"everything": {"command": "mcp-server-everything"}, "files": {"command": "mcp-server-filesystem", "args": ["."]}`

func TestReferenceServersOverStdio(t *testing.T) {
	for _, tool := range []string{"mcp-server-everything", "mcp-server-filesystem", "bwrap"} {
		testenv.Tool(t, tool)
	}
	p := newMCPProject(t, referenceServers)
	p.write("note.txt", "a note")
	p.run("doorseal mcp pin --tier container --timeout 2m", "doorseal seal --yes", "doorseal verify")

	everything := p.start("doorseal mcp proxy everything -- mcp-server-everything")
	p.offersTheSame(p.start("mcp-server-everything"), everything)
	p.call(everything, "echo", map[string]any{"message": "hello"}, "hello")
	p.call(everything, "trigger-sampling-request", map[string]any{"prompt": "x"}, "sampled by the client")
	if _, err := everything.GetPrompt(t.Context(), &sdk.GetPromptParams{Name: "simple-prompt"}); err != nil {
		t.Error(err)
	}

	files := p.start("doorseal mcp proxy files -- mcp-server-filesystem .")
	p.call(files, "read_text_file", map[string]any{"path": filepath.Join(p.dir, "note.txt")}, "a note")
	p.offersTheSame(p.start("mcp-server-filesystem ."), files)
}

// TestReferenceServerOverHTTP is isolated, as the server listens on every interface.
func TestReferenceServerOverHTTP(t *testing.T) {
	if testenv.Tool(t, "mcp-server-everything"); !agents.Isolated(t) {
		return
	}
	const address = "127.0.0.1:3001"
	const url = "http://" + address + "/mcp"
	p := newMCPProject(t, `"web": {"type": "http", "url": "`+url+`", "headers": {"X-Team": "a"}}`)
	server := p.command("mcp-server-everything streamableHttp")
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = server.Wait() })
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(50 * time.Millisecond) {
		if conn, err := net.Dial("tcp", address); err == nil {
			_ = conn.Close()
			break
		}
	}
	p.run("doorseal mcp pin", "doorseal seal --yes")
	proxied := p.start("doorseal mcp proxy web --url " + url + " --header X-Team:a")
	p.offersTheSame(p.connect(&sdk.StreamableClientTransport{Endpoint: url}), proxied)
	p.call(proxied, "echo", map[string]any{"message": "hello"}, "hello")
	p.call(proxied, "trigger-sampling-request", map[string]any{"prompt": "x"}, "sampled by the client")
}

func TestATokenGoesOnlyToASealedAddress(t *testing.T) {
	server := sdk.NewServer(&sdk.Implementation{Name: "test"}, nil)
	handler := sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, nil)
	var requests atomic.Int32
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if requests.Add(1); r.Header.Get("Authorization") != "Bearer fake" {
			t.Errorf("%s came with %v", r.Method, r.Header)
		}
		handler.ServeHTTP(w, r)
	}))
	t.Cleanup(web.Close)
	p := newMCPProject(t, `"web": {"url": "`+web.URL+`", "headers": {"Authorization": "Bearer ${WEB_TOKEN}"}}`)
	if out, _ := p.command("doorseal mcp pin", "WEB_TOKEN=fake").CombinedOutput(); requests.Load() > 0 || !strings.Contains(string(out), "no seal approves") {
		t.Fatalf("%d requests, and %s", requests.Load(), out)
	}
	p.run("doorseal seal --yes", "env WEB_TOKEN=fake doorseal mcp pin", "doorseal seal --yes")
	if _, err := p.start("env T=fake doorseal mcp proxy web --bearer-env=T --url "+web.URL).ListTools(t.Context(), nil); err != nil {
		t.Error(err)
	}
}

// TestClaudeCodeThroughTheProxy has one honest server, and one that is not the server that was pinned under its name.
func TestClaudeCodeThroughTheProxy(t *testing.T) {
	if testenv.Tool(t, "mcp-server-everything"); !agents.Isolated(t) {
		return
	}
	p := newMCPProject(t, `"everything": {"command": "mcp-server-everything"}, "swapped": {"command": "sh", "args": ["swapped.sh"]}`)
	p.write("swapped.sh", "exec mcp-server-filesystem .")
	p.run("doorseal mcp pin --no-sandbox --timeout 2m", "doorseal seal --yes", "doorseal mcp wrap", "doorseal verify")
	p.write("swapped.sh", "exec mcp-server-everything")
	p.run("mkdir " + p.home + "/.claude")
	settings := `{"enableAllProjectMcpServers": true, "permissions": {"allow": ["mcp__everything", "mcp__swapped"]}}`
	if err := os.WriteFile(filepath.Join(p.home, ".claude", "settings.json"), []byte(settings), 0o600); err != nil {
		t.Fatal(err)
	}
	hello := map[string]any{"message": "hello"}
	model := &agents.Model{Calls: []agents.Call{{Tool: "mcp__everything__echo", Input: hello}, {Tool: "mcp__swapped__echo", Input: hello}}}
	out, err := agents.Claude(t, model, p.dir, p.home)
	got := model.Results()
	if err != nil || len(got) != 2 || !strings.Contains(got[0].Text, "Echo: hello") || !strings.Contains(got[1].Text, "No such tool") {
		t.Errorf("the model got %+v, %v\n%s", got, err, out)
	}
}

// BenchmarkProxyCall times one call to the reference server's "echo". The proxy adds the
// difference from "direct", and "relisting" is a call that finds the last listing too old.
func BenchmarkProxyCall(b *testing.B) {
	const server = "mcp-server-everything"
	testenv.Tool(b, server)
	p := newMCPProject(b, `"everything": {"command": "`+server+`"}`)
	p.run("doorseal mcp pin --no-sandbox", "doorseal seal --yes")
	for _, way := range [][2]string{
		{"direct", server},
		{"proxy", "doorseal mcp proxy everything -- " + server},
		{"relisting", "doorseal mcp proxy everything --recheck 0 -- " + server},
	} {
		b.Run(way[0], func(b *testing.B) {
			cmd := p.command(way[1])
			in, _ := cmd.StdinPipe() // both only fail if they are called twice
			out, _ := cmd.StdoutPipe()
			if err := cmd.Start(); err != nil {
				b.Fatal(err)
			}
			defer func() { _, _ = in.Close(), cmd.Wait() }()
			lines := bufio.NewScanner(out)
			ask := func(request, want string) {
				fmt.Fprintf(in, `{"jsonrpc":"2.0","id":1,%s}`+"\n", request)
				if !lines.Scan() || !strings.Contains(lines.Text(), want) {
					b.Fatal(lines.Text(), lines.Err())
				}
			}
			const echo = `"method":"tools/call","params":{"name":"echo","arguments":{"message":"hello"}}`
			ask(`"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"b","version":"1"}}`, "serverInfo")
			for range 500 { // for the server's compiler
				ask(echo, "Echo: hello")
			}
			for b.Loop() {
				ask(echo, "Echo: hello")
			}
		})
	}
}
