package mcp

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/doorseal/doorseal/attest"
	"github.com/doorseal/doorseal/internal/pin"
	"github.com/doorseal/doorseal/internal/rawjson"
)

// A survey is a listing that the proxy asks for itself, before a call. It finds a
// tool that has turned without a word, and serves a client that lists from its cache.
type survey struct {
	kind    attest.DefinitionKind
	started time.Time
	// meta is the call's protocol version and capabilities, which a stateless server needs with each request.
	meta    []byte
	id      string
	pages   int
	turned  int
	found   map[attest.DefinitionKey]bool
	failure string
}

func (s *survey) method() string { return plural(s.kind) + "/list" }

func (f *filter) startSurvey(kind attest.DefinitionKind, call message, now time.Time) {
	meta := slices.DeleteFunc(rawjson.Members(call.params().Get("_meta")), func(m rawjson.Member) bool {
		return !slices.Contains([]string{"protocolVersion", "clientInfo", "clientCapabilities"}, strings.TrimPrefix(m.Key, metaPrefix))
	})
	f.survey = &survey{kind: kind, started: now, turned: len(f.ledger.turned), found: map[attest.DefinitionKey]bool{}}
	if len(meta) > 0 {
		f.survey.meta = meta.Bytes()
	}
	f.askPage(nil)
}

const metaPrefix = "io.modelcontextprotocol/"

func (f *filter) askPage(cursor []byte) {
	s := f.survey
	f.asked++
	s.id = fmt.Sprint(f.ownIDs, f.asked)
	const request = `{"jsonrpc":"2.0","id":%q,"method":%q,"params":{%s}}`
	send(&f.toServer, fmt.Appendf(nil, request, s.id, s.method(), pageParams(cursor, s.meta)))
}

// pageParams returns the members of a listing's parameters. Each value may be nil.
func pageParams(cursor, meta []byte) string {
	var params []string
	if cursor != nil {
		params = append(params, `"cursor":`+string(cursor))
	}
	if meta != nil {
		params = append(params, `"_meta":`+string(meta))
	}
	return strings.Join(params, ",")
}

// continueSurvey takes a response to one of the proxy's own requests.
func (f *filter) continueSurvey(response message, now time.Time) error {
	s, result := f.survey, response.result()
	if s == nil || rawjson.String(response.id) != s.id {
		return nil
	}
	if result == nil || result.Unambiguous() != nil {
		s.failure, result = "the server would not list its "+plural(s.kind), nil
	}
	_, keys := f.ledger.sift(s.kind, result.Get(plural(s.kind)), now)
	for _, key := range keys {
		s.found[key] = true
	}
	if cursor := result.Get("nextcursor"); !pin.IsEmpty(cursor) {
		if s.pages++; s.pages >= maxPages {
			return endlessPages(s.method())
		}
		f.askPage(cursor)
		return nil
	}
	if f.notifiable && len(f.ledger.turned) > s.turned {
		send(&f.toClient, fmt.Appendf(nil, `{"jsonrpc":"2.0","method":"notifications/%s/list_changed"}`, plural(s.kind)))
	}
	f.surveyed[s.kind], f.survey = s, nil
	return nil
}
