package stub

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/doorseal/doorseal/internal/doc"
	"github.com/doorseal/doorseal/internal/redact"
	"github.com/doorseal/doorseal/internal/text"
)

// A header becomes a variable, since any user can read a command line. With this
// in front, no header's name means anything else there.
const headerPrefix = "DOORSEAL_HEADER_"

// Keys that mean the same for a remote server and a local one.
const neutralKeys = "name description source disabled enabled required trust autoApprove alwaysAllow *timeout* *tools* *Tools //* _comment*"

// wrapRemote turns an entry into one that starts the proxy. "--was" records
// each spelling that is not the usual one, for unwrapRemote.
func wrapRemote(proxy []string, entry, url *doc.Node) error {
	if err := checkRemote(entry, url); err != nil {
		return err
	}
	var flags, was []string
	listed := entry.Get("type").Text() == "remote" // OpenCode's spelling
	for _, member := range entry.Children {
		switch {
		case member == url:
			was = append(was, member.Key)
		case member.Key == "type" && text.MatchAny("http remote streamable-http streamable_http streamableHttp", member.Value):
			was = append(was, member.Value)
			member.Value = pick(listed, "local", "stdio")
		case text.MatchAny("headers http_headers", member.Key) && member.Is(doc.Map) && len(members(entry, "headers http_headers env")) == 1:
			was = append(was, member.Key)
			member.Key = pick(listed, "environment", "env")
			for _, header := range member.Children {
				if !isName(header.Key) || !header.Is(doc.String) {
					return errors.New("one of its headers cannot be made a variable")
				}
				flags = append(flags, "--header-env="+header.Key+"="+headerPrefix+header.Key)
				header.Key = headerPrefix + header.Key
			}
		case member.Key == "bearer_token_env_var" && member.Is(doc.String) && isName(member.Value):
			flags = append(flags, "--bearer-env="+member.Value)
			member.Key = "env_vars"
			setList(member, member.Value)
		case !text.MatchAny(neutralKeys, member.Key):
			return fmt.Errorf("the proxy cannot take over its %q", member.Key)
		}
	}
	slices.Sort(flags) // the order of keys is no part of the meaning
	slices.Sort(was)
	proxy = append(append(proxy, "--url", url.Value), flags...)
	for _, spelling := range was {
		if !text.MatchAny("url http remote headers", spelling) {
			proxy = append(proxy, "--was", spelling)
		}
	}
	if url.Key, url.Value = "command", proxy[0]; listed {
		setList(url, proxy...)
	} else {
		addArgs(entry, url).Children = items(proxy[1:])
	}
	return nil
}

// checkRemote says why the proxy cannot reach an entry's URL, if it cannot.
func checkRemote(entry, url *doc.Node) error {
	switch {
	case entry.Get("type").Equals("sse") || strings.HasSuffix(strings.TrimRight(url.Value, "/"), "/sse"):
		return errors.New("the proxy does not speak the older SSE transport")
	case strings.ContainsAny(url.Value, "$?@{%") || redact.Text(url.Value) != url.Value:
		return errors.New("its URL may hold a secret, which a command line would show")
	case url.Parent != entry || !text.MatchAny("url httpUrl serverUrl", url.Key) || !text.MatchAny("http://* https://*", url.Value):
		return errors.New("its URL is not given in a way that the proxy can take over")
	}
	return nil
}

// unwrapRemote undoes wrapRemote. It checks nothing, as its caller wraps the result again.
func unwrapRemote(entry, command *doc.Node, flags []string) {
	given := func(flag, patterns string) string {
		for i := 1; i < len(flags); i++ {
			if flags[i-1] == flag && text.MatchAny(patterns, flags[i]) {
				return flags[i]
			}
		}
		return ""
	}
	listed := command.Is(doc.List)
	remove(entry, entry.Get("args"))
	for _, member := range entry.Children {
		switch member.Key {
		case "command":
			member.Key = cmp.Or(given("--was", "*Url"), "url")
			setString(member, given("--url", "*"))
		case "type":
			member.Value = cmp.Or(given("--was", "streamable*"), pick(listed, "remote", "http"))
		case "env", "environment":
			member.Key = cmp.Or(given("--was", "http_headers"), "headers")
			for _, header := range member.Children {
				header.Key = strings.TrimPrefix(header.Key, headerPrefix)
			}
		case "env_vars":
			member.Key = "bearer_token_env_var"
			setString(member, strings.Join(member.Texts(), " "))
		}
	}
}

func isName(s string) bool {
	return s != "" && strings.Trim(strings.ToLower(s), "abcdefghijklmnopqrstuvwxyz0123456789_-") == ""
}

func pick(first bool, a, b string) string {
	if first {
		return a
	}
	return b
}

func setList(n *doc.Node, values ...string) {
	n.Kind, n.Value, n.Children = doc.List, "", items(values)
}

func setString(n *doc.Node, value string) { n.Kind, n.Value, n.Children = doc.String, value, nil }

// HeaderVariables returns the variables that a proxy with these arguments sends to its server.
func HeaderVariables(argv []string) (variables []string) {
	for i, arg := range argv {
		if text.MatchAny("--header-env=* --bearer-env=*", arg) || i > 0 && text.MatchAny("--header-env --bearer-env", argv[i-1]) {
			variables = append(variables, arg[strings.LastIndexByte(arg, '=')+1:])
		}
	}
	return variables
}
