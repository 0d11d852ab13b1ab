package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/doorseal/doorseal/attest"
	"github.com/doorseal/doorseal/internal/pin"
	"github.com/doorseal/doorseal/internal/rawjson"
)

// List reads all that a server offers, within a time limit. It closes each connection that it opens.
func List(ctx context.Context, open func() (Server, error), timeout time.Duration) (listing *pin.Listing, err error) {
	// The handshake comes first, as some servers that know only it die of the newer opening.
	for _, version := range []string{"2025-11-25", sdk.SupportedProtocolVersions()[0]} {
		server, openErr := open()
		if openErr != nil {
			return nil, openErr
		}
		t := &tap{server: server}
		listing, listErr := t.list(ctx, version, timeout)
		server.Close()
		if listErr == nil {
			return listing, nil
		}
		if err = cmp.Or(err, listErr); !t.declined {
			break
		}
	}
	return nil, err
}

// A tap is the SDK's connection to a server. It keeps each result as it was sent,
// since the SDK's types drop the fields that they do not know.
type tap struct {
	server Server
	fail   context.CancelCauseFunc
	// declined is set if the server answered the handshake with an error.
	declined bool

	mutex  sync.Mutex
	sentry sentry
	asked  *jsonrpc.Request
	method string
	result rawjson.Object
	size   int
}

func (t *tap) list(ctx context.Context, version string, timeout time.Duration) (_ *pin.Listing, err error) {
	ctx, t.fail = context.WithCancelCause(ctx)
	defer t.fail(nil)
	defer context.AfterFunc(ctx, t.server.Close)()
	defer time.AfterFunc(timeout, func() {
		t.mutex.Lock()
		defer t.mutex.Unlock()
		t.fail(t.sentry.silence(t.method, timeout))
	}).Stop()
	defer func() {
		if err != nil && ctx.Err() != nil {
			err = context.Cause(ctx)
		}
	}()

	// Some servers offer a tool only to a client that can sample, ask its user, or name its roots.
	client := sdk.NewClient(&sdk.Implementation{Name: "doorseal", Version: "1"}, &sdk.ClientOptions{Capabilities: &sdk.ClientCapabilities{
		RootsV2: &sdk.RootCapabilities{}, Sampling: &sdk.SamplingCapabilities{}, //nolint:staticcheck // clients still have them
		Elicitation: &sdk.ElicitationCapabilities{Form: &sdk.FormElicitationCapabilities{}, URL: &sdk.URLElicitationCapabilities{}},
	}})
	session, err := client.Connect(ctx, t, &sdk.ClientSessionOptions{ProtocolVersion: version})
	if err != nil {
		_, t.declined = errors.AsType[*jsonrpc.Error](err)
		return nil, err
	}
	defer session.Close()
	hello := session.InitializeResult()
	listing := &pin.Listing{Instructions: t.take().Get("instructions")}
	if hello.ServerInfo != nil {
		listing.Alias = hello.ServerInfo.Name
	}
	if hello.Capabilities != nil && hello.Capabilities.Tools != nil {
		listing.Tools, err = t.pages(attest.Tool, func(cursor string) error {
			_, err := session.ListTools(ctx, &sdk.ListToolsParams{Cursor: cursor})
			return err
		})
	}
	if err == nil && hello.Capabilities != nil && hello.Capabilities.Prompts != nil {
		listing.Prompts, err = t.pages(attest.Prompt, func(cursor string) error {
			_, err := session.ListPrompts(ctx, &sdk.ListPromptsParams{Cursor: cursor})
			return err
		})
	}
	return listing, err
}

func (t *tap) pages(kind attest.DefinitionKind, ask func(cursor string) error) (all []json.RawMessage, _ error) {
	cursor := ""
	for range maxPages {
		err := ask(cursor)
		if refusal, ok := errors.AsType[*jsonrpc.Error](err); ok && refusal.Code == jsonrpc.CodeMethodNotFound && cursor == "" {
			return nil, nil
		} else if err != nil {
			return nil, err
		}
		result := t.take()
		for _, raw := range rawjson.Elements(result.Get(plural(kind))) {
			all = append(all, raw)
		}
		if cursor = rawjson.String(result.Get("nextcursor")); cursor == "" {
			return all, nil
		}
	}
	return nil, endlessPages(plural(kind) + "/list")
}

func (t *tap) take() rawjson.Object {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	return t.result
}

func (t *tap) Connect(context.Context) (sdk.Connection, error) { return t, nil }
func (t *tap) SessionID() string                               { return "" }
func (t *tap) Close() error                                    { t.server.Close(); return nil }

func (t *tap) Write(_ context.Context, m jsonrpc.Message) error {
	if request, ok := m.(*jsonrpc.Request); ok && request.IsCall() {
		t.mutex.Lock()
		t.asked, t.method = request, request.Method
		t.mutex.Unlock()
	}
	line, err := jsonrpc.EncodeMessage(m)
	if err == nil {
		_ = t.server.Send(line) // Receive tells better why a server has gone
	}
	return err
}

func (t *tap) Read(context.Context) (jsonrpc.Message, error) {
	for {
		m, err := t.accept(t.server.Receive())
		if err != nil {
			t.mutex.Lock()
			if t.asked != nil { // otherwise this is the end of a session that was closed
				t.fail(err)
			}
			t.mutex.Unlock()
		}
		if m != nil || err != nil {
			return m, err
		}
	}
}

// accept returns the message in a line, or nil if there is none for the SDK.
func (t *tap) accept(line []byte, err error) (jsonrpc.Message, error) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if err != nil {
		return nil, t.sentry.explain(err.Error())
	}
	var m jsonrpc.Message
	if _, err = parseFrame(line); err == nil {
		m, err = jsonrpc.DecodeMessage(line)
	}
	if err != nil {
		return nil, t.sentry.garbage(line, err)
	}
	response, isResponse := m.(*jsonrpc.Response)
	if !isResponse || t.asked == nil || response.ID != t.asked.ID {
		if request, ok := m.(*jsonrpc.Request); !ok || !request.IsCall() {
			m = nil
		}
		return m, t.sentry.message(false, time.Now())
	}
	if t.size += len(line); t.size > maxListing {
		return nil, errors.New("the server's definitions are larger than 16 MiB")
	}
	t.result = rawjson.Members(response.Result)
	if err := t.result.Unambiguous(); err != nil {
		return nil, fmt.Errorf("the server's answer to %s is ambiguous: %w", t.method, err)
	}
	// A definition that does not fit the SDK's types is still one that some client shows.
	if response.Error == nil && (t.method == "tools/list" || t.method == "prompts/list") {
		response.Result = json.RawMessage("{}")
	}
	t.asked = nil
	return m, t.sentry.message(true, time.Now())
}
