package mcp

import (
	"cmp"
	"encoding/base64"
	"net/http"
	"slices"
	"strings"

	"github.com/doorseal/doorseal/internal/pin"
	"github.com/doorseal/doorseal/internal/rawjson"
)

const mirrorKey = "x-mcp-header"

// A mirror is an argument that a tool wants in a header too.
type mirror struct {
	header string
	path   []string
}

func mirrorsIn(schema []byte, path []string) (mirrors []mirror) {
	const deepest = 8
	members := rawjson.Members(schema)
	if header := rawjson.String(members.Get(mirrorKey)); header != "" {
		mirrors = append(mirrors, mirror{"Mcp-Param-" + header, path})
	}
	for _, property := range rawjson.Members(members.Get("properties")) {
		if len(path) < deepest {
			mirrors = append(mirrors, mirrorsIn(property.Value, append(slices.Clip(path), rawjson.Fold(property.Key)))...)
		}
	}
	return mirrors
}

// headersFor returns those of a POST. From the protocol's version of 2026-07-28, in
// which each request names its version, they repeat a part of the message.
func (r *remote) headersFor(m message) http.Header {
	header, params := http.Header{"Content-Type": {"application/json"}}, m.params()
	version := rawjson.String(rawjson.Members(params.Get("_meta")).Get(metaPrefix + "protocolversion"))
	if version == "" {
		return header
	}
	header.Set(versionHeader, version)
	header.Set("Mcp-Method", m.method)
	name := cmp.Or(rawjson.String(params.Get("name")), rawjson.String(params.Get("uri")))
	if name != "" {
		header.Set("Mcp-Name", headerValue(name))
	}
	if m.method != "tools/call" {
		return header
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	for _, mirror := range r.mirrors[name] {
		value := params.Get("arguments")
		for _, key := range mirror.path {
			value = rawjson.Members(value).Get(key)
		}
		if rawjson.Starts(value, '"') {
			header.Set(mirror.header, headerValue(rawjson.String(value)))
		} else if !pin.IsEmpty(value) {
			header.Set(mirror.header, string(value))
		}
	}
	return header
}

func headerValue(s string) string {
	const opening = "=?base64?"
	if s != strings.TrimSpace(s) || strings.HasPrefix(s, opening) || strings.ContainsFunc(s, func(r rune) bool { return r < ' ' || r > '~' }) {
		return opening + base64.StdEncoding.EncodeToString([]byte(s)) + "?="
	}
	return s
}
