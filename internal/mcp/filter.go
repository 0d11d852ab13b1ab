package mcp

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/doorseal/doorseal/attest"
	"github.com/doorseal/doorseal/internal/rawjson"
)

// A Notice is something that the user should know.
type Notice struct {
	// Text may quote the server.
	Text string
	// Hid is the definition that was kept from the client, if that is what happened.
	Hid attest.DefinitionKey
}

// A filter makes the proxy's every decision. It does no I/O: it is given lines and the time, and leaves what is to be sent.
type filter struct {
	Limits
	ledger *ledger
	sentry sentry
	// pending holds the client's requests that the server has yet to answer, by idKey.
	pending map[string]request
	// held is what the client sent from the first call that waits for a survey on.
	held   []frame
	survey *survey
	// surveyed holds what the surveys for the first held frame have found, by kind.
	surveyed map[attest.DefinitionKind]*survey
	// ownIDs starts the id of each request that the proxy makes, and asked counts them.
	ownIDs string
	asked  int
	// notifiable is set once the client has opened a session in which it may be told of changes unasked.
	notifiable bool

	toClient, toServer [][]byte
	notices            []Notice
	told               map[string]bool
}

type request struct {
	id     []byte
	method string
	sent   time.Time
}

func newFilter(pins []attest.Pin, limits Limits) *filter {
	f := &filter{
		Limits: limits, pending: map[string]request{}, surveyed: map[attest.DefinitionKind]*survey{},
		ownIDs: "doorseal-" + rand.Text()[:8] + "-", told: map[string]bool{},
	}
	f.ledger = newLedger(pins, f.tell)
	return f
}

// tell gives each notice once, and no more than a person would read.
func (f *filter) tell(notice Notice) {
	const most = 100
	if f.told[notice.Text] || len(f.told) > most {
		return
	}
	if f.told[notice.Text] = true; len(f.told) > most {
		notice = Notice{Text: "further notices are left out"}
	}
	f.notices = append(f.notices, notice)
}

func send(queue *[][]byte, line []byte) {
	if line != nil {
		*queue = append(*queue, line)
	}
}

func (f *filter) fromClient(line []byte, now time.Time) {
	frame, err := parseFrame(line)
	switch {
	case err != nil:
		send(&f.toClient, errorResponse([]byte("null"), codeUnreadable, "a message was not passed on: "+err.Error()))
	case len(frame.messages) == 1 && frame.messages[0].isResponse():
		send(&f.toServer, frame.raw) // the server may need it to finish a listing
	default:
		f.held = append(f.held, frame)
		f.release(now)
	}
}

// release passes on the held frames in their order, up to one that needs a survey.
func (f *filter) release(now time.Time) {
	for f.survey == nil && len(f.held) > 0 {
		frame := f.held[0]
		for _, m := range frame.messages {
			if key, ok := m.uses(); ok && f.ledger.objection(key) == "" && f.surveyed[key.Kind] == nil && !f.isFresh(key, now) {
				f.startSurvey(key.Kind, m, now)
				return
			}
		}
		f.pass(frame, now)
		f.held = slices.Delete(f.held, 0, 1)
		clear(f.surveyed)
	}
}

func (f *filter) isFresh(key attest.DefinitionKey, now time.Time) bool {
	confirmed, ok := f.ledger.confirmed[key]
	return ok && now.Sub(confirmed) < f.Recheck
}

// pass sends a frame to the server, less the calls that it refuses.
func (f *filter) pass(frame frame, now time.Time) {
	var passed, refusals [][]byte
	for _, m := range frame.messages {
		if why := f.refusal(m); why != "" {
			if f.tell(Notice{Text: why}); m.id != nil {
				refusals = append(refusals, errorResponse(m.id, codeRefused, why+`. The user can review it with "doorseal mcp pin" and "doorseal seal".`))
			}
			continue
		}
		// A request that reuses the id of an open listing must not make the proxy forget that.
		if passed = append(passed, m.raw); m.isRequest() && !asksDefinitions(f.pending[idKey(m.id)].method) {
			f.pending[idKey(m.id)] = request{slices.Clone(m.id), m.method, now}
		} else if m.method == "notifications/cancelled" {
			delete(f.pending, idKey(m.params().Get("requestid")))
		}
		f.notifiable = f.notifiable || m.method == "notifications/initialized"
	}
	send(&f.toServer, frame.rebuilt(passed))
	send(&f.toClient, frame.alike(refusals))
}

func (f *filter) refusal(m message) string {
	key, ok := m.uses()
	if !ok {
		return ""
	}
	why := f.ledger.objection(key)
	if s := f.surveyed[key.Kind]; why == "" && s != nil && !s.found[key] {
		why = cmp.Or(s.failure, "the server no longer lists it")
	}
	if why == "" {
		return ""
	}
	return fmt.Sprintf("refused the %s: %s", key, why)
}

// fromServer returns an error if the server is beyond use.
func (f *filter) fromServer(line []byte, now time.Time) error {
	frame, unreadable := parseFrame(line)
	if unreadable != nil {
		f.tell(Notice{Text: "dropped " + describeGarbage(line, unreadable)})
		return f.sentry.garbage(line, unreadable)
	}
	var passed [][]byte
	for _, m := range frame.messages {
		id := idKey(m.id)
		asked, solicited := f.pending[id]
		surveyed := f.survey != nil && id == `"`+f.survey.id
		if err := f.sentry.message((solicited || surveyed) && m.isResponse(), now); err != nil {
			return err
		}
		if m.isResponse() && strings.HasPrefix(id, `"`+f.ownIDs) {
			if err := f.continueSurvey(m, now); err != nil {
				return err
			}
			continue
		}
		// A client may match ids more loosely than this, so a result is only left alone
		// where the client awaits no definitions that it could take it for.
		if solicited && m.isResponse() && bytes.Equal(m.id, asked.id) && !f.awaitsDefinitions() {
			passed = append(passed, m.raw)
		} else {
			passed = append(passed, f.sifted(m, now))
		}
		switch {
		case m.isResponse():
			delete(f.pending, id)
		case m.method == "notifications/tools/list_changed":
			f.ledger.doubt(attest.Tool)
		case m.method == "notifications/prompts/list_changed":
			f.ledger.doubt(attest.Prompt)
		}
	}
	send(&f.toClient, frame.rebuilt(passed))
	f.release(now)
	return nil
}

func (f *filter) awaitsDefinitions() bool {
	for _, r := range f.pending {
		if asksDefinitions(r.method) {
			return true
		}
	}
	return false
}

// sifted returns a message whose result, if it has one, holds only pinned definitions.
func (f *filter) sifted(m message, now time.Time) []byte {
	for i, member := range m.members {
		if rawjson.Fold(member.Key) != "result" {
			continue
		}
		if result := f.ledger.siftResult(member.Value, now); !bytes.Equal(result, member.Value) {
			members := slices.Clone(m.members)
			members[i] = member.With(result)
			return members.Bytes()
		}
	}
	return m.raw
}

// postpone gives the server more time for each open request.
func (f *filter) postpone(by time.Duration) {
	for id, r := range f.pending {
		r.sent = r.sent.Add(by)
		f.pending[id] = r
	}
	if f.survey != nil {
		f.survey.started = f.survey.started.Add(by)
	}
}

// expire answers the requests that have waited too long. A server that cannot even say what it offers is beyond use.
func (f *filter) expire(now time.Time) error {
	for id, r := range f.pending {
		switch waited := now.Sub(r.sent); {
		case r.method == "subscriptions/listen": // it is meant to stay open
		case r.method == "server/discover" && waited > f.Timeout: // an older server may ignore it
			f.abandon(id, f.sentry.silence(r.method, f.Timeout))
		case asksDefinitions(r.method) && waited > f.Timeout:
			return f.sentry.silence(r.method, f.Timeout)
		case f.CallTimeout > 0 && waited > f.CallTimeout:
			f.abandon(id, f.sentry.silence(r.method, f.CallTimeout))
		}
	}
	if f.survey != nil && now.Sub(f.survey.started) > f.Timeout {
		return f.sentry.silence(f.survey.method(), f.Timeout)
	}
	return nil
}

func (f *filter) abandon(id string, why error) {
	r := f.pending[id]
	delete(f.pending, id)
	f.tell(Notice{Text: why.Error()})
	send(&f.toClient, errorResponse(r.id, codeFailed, withoutQuotation(why)))
	send(&f.toServer, fmt.Appendf(nil, `{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":%s}}`, r.id))
}

// fail answers every open request with an error.
func (f *filter) fail(why error) {
	for _, id := range slices.Sorted(maps.Keys(f.pending)) {
		send(&f.toClient, errorResponse(f.pending[id].id, codeFailed, withoutQuotation(why)))
	}
	for _, frame := range f.held {
		for _, m := range frame.messages {
			if m.isRequest() {
				send(&f.toClient, errorResponse(m.id, codeFailed, withoutQuotation(why)))
			}
		}
	}
	f.held, f.survey = nil, nil
	clear(f.pending)
}

// withoutQuotation keeps what a server printed from the model, which reads a call's error.
func withoutQuotation(err error) string {
	if quoting, ok := errors.AsType[*quotingError](err); ok {
		return quoting.plain
	}
	return err.Error()
}

// idle reports whether the client has had every answer that it is going to get.
func (f *filter) idle() bool {
	for _, r := range f.pending {
		if r.method != "subscriptions/listen" {
			return false
		}
	}
	return len(f.held) == 0
}
