package adapter

import (
	"cmp"
	"os"
	"slices"
	"strings"

	"github.com/doorseal/doorseal/internal/doc"
	"github.com/doorseal/doorseal/internal/stub"
	"github.com/doorseal/doorseal/internal/text"
	"github.com/doorseal/doorseal/scanner/fact"
)

// Servers is the handler for MCP servers, as a map by name or a list of named ones.
func Servers(f *File, servers *doc.Node) {
	for _, server := range servers.Members() {
		if server.Is(doc.Map) {
			f.Server(server.Key, server)
		}
	}
	if !servers.Is(doc.List) {
		return
	}
	for _, server := range servers.Children {
		if name := server.Get("name").Text(); name != "" {
			f.Server(name, server)
		} else {
			Each(serverOrSetting)(f, server)
		}
	}
}

// ServerFile is the handler for a file of MCP servers, in any tool's wrapper or in none.
func ServerFile(f *File, root *doc.Node) {
	for _, member := range root.Members() {
		switch key := strings.ToLower(member.Key); {
		case isComment(key) && !isServer(member):
		case key == "mcp" && member.Get("servers") != nil:
			ServerFile(f, member)
		case text.MatchAny("mcpservers servers mcp_servers context_servers mcp", key):
			Servers(f, member)
			if isServer(member) {
				f.Server(member.Key, member)
			}
		default:
			serverOrSetting(f, member)
		}
	}
}

func serverOrSetting(f *File, n *doc.Node) {
	if isServer(n) {
		f.Server(n.Key, n)
	} else {
		Setting(f, n)
	}
}

func isServer(n *doc.Node) bool {
	start := n.First("command", "cmd", "url", "httpUrl", "serverUrl", "uri")
	return start.Is(doc.String) || start.Is(doc.List) || n.Get("transport").Is(doc.Map)
}

// Server records one MCP server, in any tool's spelling. One that is marked as
// disabled counts too: not every reader honours the mark.
func (f *File) Server(name string, n *doc.Node) *Entry {
	trigger := "MCP server " + name
	n = f.unwrapped(name, n)
	launch := stub.Launch(n)
	command := launch.First("command", "cmd", "path")
	e := f.Fact(fact.Server, n, name, "")
	e.Trigger, e.Start = fact.Trigger(trigger), fact.Auto
	if argv := append(command.Texts(), launch.Get("args").Texts()...); command != nil && len(argv) > 0 {
		f.PointAt(e, command)
		e.Value, e.Run = CommandLine(argv), &Run{Argv: argv, Dir: n.Get("cwd").Text(), Env: Variables(launch.First("env", "environment", "envs"))}
		f.behindProxy(n, e)
	}
	requests := append(serverRequests(n, e.Run), serverRequests(n.Get("transport"), nil)...)
	if e.Server = launchOf(e.Run, requests); e.Server != nil {
		e.Launch = launchDigest(e.Server)
	}
	for _, request := range requests {
		remote := e
		if e.Run != nil { // with several, which one counts depends on the reader
			remote = f.Fact(fact.Server, n, name, "").Cover(request.url.Key)
		}
		f.PointAt(remote, request.url)
		remote.Value = request.url.Value
		remote.Starts(trigger, httpRequest(request.url.Value, request.headers, false)).Add(fact.Remote)
		remote.Reaches(request.url.Value)
	}
	for _, file := range n.Get("envFile").Texts() {
		f.Include(f.InDir(file), serverEnvFile)
	}
	for _, key := range []string{"headersHelper", "http_headers_helper"} {
		f.Helper(n.Get(key), trigger+" headers helper")
	}
	for _, key := range []string{"trust", "alwaysAllow", "autoApprove"} {
		if grant := n.Get(key); grant.True() || grant.Is(doc.List) && len(grant.Children) > 0 {
			f.Fact(fact.Permission, grant, grant.Path(), summary(grant)).Add(fact.AutoEnable)
		}
	}
	if mode := n.Get("default_tools_approval_mode"); mode != nil {
		Grants(fact.AutoEnable, "approve")(f, mode)
	}
	return e
}

type serverRequest struct{ url, headers *doc.Node }

// serverRequests returns what a client asks of a remote server, by itself or through a bridge that it starts.
func serverRequests(server *doc.Node, run *Run) []serverRequest {
	var requests []serverRequest
	for _, key := range []string{"url", "httpUrl", "serverUrl", "uri", "tcp"} {
		if url := server.Get(key); url.Text() != "" {
			requests = append(requests, serverRequest{url, serverHeaders(server)})
		}
	}
	if run == nil || !isRemoteProxy(run.Argv) && !slices.ContainsFunc(run.Argv, func(arg string) bool { return text.MatchAny("mcp-remote* mcp-proxy* supergateway*", arg) }) {
		return requests
	}
	// The bridge expands its headers from the variables that the entry gives it.
	expand := func(name string) string { return cmp.Or(run.Env[name], "${"+name+"}") }
	bridged := serverRequest{headers: &doc.Node{Kind: doc.Map}}
	for _, variable := range stub.HeaderVariables(run.Argv) {
		bridged.headers.Children = append(bridged.headers.Children, &doc.Node{Key: "Authorization", Value: expand(variable)})
	}
	for _, arg := range slices.Concat(server.Get("command").Items(), server.Get("args").Items()) {
		if url := strings.TrimPrefix(arg.Value, "--url="); bridged.url == nil && text.MatchAny("http://* https://*", url) {
			bridged.url = &doc.Node{Value: url, Offset: arg.Offset}
		} else if key, value, ok := strings.Cut(arg.Value, ":"); ok && !strings.Contains(key, "$") {
			bridged.headers.Children = append(bridged.headers.Children, &doc.Node{Key: key, Value: os.Expand(value, expand)})
		}
	}
	if bridged.url != nil {
		requests = append(requests, bridged)
	}
	return requests
}

// serverHeaders gathers a server's headers, with the secrets that some keys only name.
func serverHeaders(server *doc.Node) *doc.Node {
	headers := &doc.Node{Kind: doc.Map}
	headers.Children = append(headers.Children, server.First("headers", "http_headers").Members()...)
	for _, header := range server.Get("env_http_headers").Members() {
		headers.Children = append(headers.Children, &doc.Node{Key: header.Key, Value: "${" + header.Value + "}"})
	}
	headers.Children = append(headers.Children, server.Get("requestOptions", "headers").Members()...)
	if key := server.First("apiKey", "bearer_token"); key != nil {
		headers.Children = append(headers.Children, &doc.Node{Key: "Authorization", Value: "Bearer " + key.Value})
	}
	if variable := server.Get("bearer_token_env_var").Text(); variable != "" {
		headers.Children = append(headers.Children, &doc.Node{Key: "Authorization", Value: "Bearer ${" + variable + "}"})
	}
	return headers
}
