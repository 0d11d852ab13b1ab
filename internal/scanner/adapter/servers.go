package adapter

import (
	"github.com/doorseal/doorseal/internal/fact"
	"github.com/doorseal/doorseal/internal/scanner/doc"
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
			Servers(f, server)
		}
	}
}

// Server records one MCP server, in any tool's spelling. One that is marked as
// disabled counts too: not every reader honours the mark.
func (f *File) Server(name string, n *doc.Node) *Entry {
	trigger := "MCP server " + name
	launch := n
	if n.Get("command").Is(doc.Map) {
		launch = n.Get("command")
	}
	command, url := launch.First("command", "cmd", "path"), n.First("url", "httpUrl", "serverUrl", "uri", "tcp")
	e := f.Fact(fact.Server, n, name, "")
	e.Trigger, e.Start = trigger, fact.Auto
	if argv := append(command.Texts(), launch.Get("args").Texts()...); command != nil && len(argv) > 0 {
		f.PointAt(e, command)
		e.Value, e.Run = CommandLine(argv), &Run{Argv: argv, Dir: n.Get("cwd").Text(), Env: Variables(launch.First("env", "environment", "envs"))}
	}
	if url.Text() != "" {
		remote := e
		if e.Run != nil { // with both, which one counts depends on the reader
			remote = f.Fact(fact.Server, n, name, "").Cover("url")
		}
		f.PointAt(remote, url)
		remote.Value = url.Value
		remote.Starts(trigger, httpRequest(url.Value, serverHeaders(n), false)).Add(fact.Remote)
	}
	for _, key := range []string{"headersHelper", "http_headers_helper"} {
		f.Helper(n.Get(key), trigger+" headers helper")
	}
	for _, key := range []string{"trust", "alwaysAllow", "autoApprove"} {
		if grant := n.Get(key); grant.True() || grant.Is(doc.List) && len(grant.Children) > 0 {
			f.Fact(fact.Permission, grant, grant.Path(), summary(grant)).Add(fact.AutoEnable)
		}
	}
	return e
}

// serverHeaders gathers a server's headers, with the secrets that some keys only name.
func serverHeaders(server *doc.Node) *doc.Node {
	headers := &doc.Node{Kind: doc.Map}
	headers.Children = append(headers.Children, server.First("headers", "http_headers").Members()...)
	for _, header := range server.Get("env_http_headers").Members() {
		headers.Children = append(headers.Children, &doc.Node{Key: header.Key, Value: "${" + header.Value + "}"})
	}
	if variable := server.Get("bearer_token_env_var").Text(); variable != "" {
		headers.Children = append(headers.Children, &doc.Node{Key: "Authorization", Value: "Bearer ${" + variable + "}"})
	}
	return headers
}
