// Package agents runs real coding agents in tests: against a scripted model on
// loopback, with a scrubbed environment, in a network namespace of their own.
package agents

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"sync"
)

// A Call is a tool call that the model asks for.
type Call struct {
	Tool  string
	Input map[string]any
}

// A Result is what the agent told the model about a call.
type Result struct {
	Text   string
	Failed bool
}

// Done is what the model says once its calls have been answered.
const Done = "all calls answered"

// A Model serves Anthropic's Messages API, OpenAI's Responses API and the Gemini API. It asks for each of its calls in turn.
type Model struct {
	Calls []Call

	mutex   sync.Mutex
	keys    []string
	results []Result
}

// Keys returns the API key of each request for a message.
func (m *Model) Keys() []string {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	return m.keys
}

// Results returns the results that have come back, in the order of the calls.
func (m *Model) Results() []Result {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	return m.results
}

type object = map[string]any

type request struct {
	Model    string
	Tools    []json.RawMessage
	Messages []struct{ Content json.RawMessage }
}

func (r *request) results() (results []Result) {
	for _, message := range r.Messages {
		var blocks []struct {
			Type    string
			Content json.RawMessage
			IsError bool `json:"is_error"`
		}
		_ = json.Unmarshal(message.Content, &blocks) // plain text holds no results
		for _, block := range blocks {
			if block.Type == "tool_result" {
				text := string(block.Content)
				_ = json.Unmarshal(block.Content, &text) // a list of blocks stays JSON
				results = append(results, Result{text, block.IsError})
			}
		}
	}
	return results
}

func (m *Model) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch {
	case strings.HasSuffix(r.URL.Path, "/v1/messages"):
		m.serveMessages(w, r)
	case strings.HasSuffix(r.URL.Path, "/responses"):
		m.serveResponses(w, r)
	case strings.HasSuffix(r.URL.Path, ":streamGenerateContent"):
		m.serveGemini(w, r)
	default:
		http.NotFound(w, r)
	}
}

// SetCalls replaces the calls of a model that is being served.
func (m *Model) SetCalls(calls []Call) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.Calls = calls
}

// note records a request, and returns the calls to ask for.
func (m *Model) note(r *http.Request, results []Result) []Call {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	key := cmp.Or(r.Header.Get("X-Api-Key"), r.Header.Get("X-Goog-Api-Key"), strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "))
	if m.keys = append(m.keys, key); len(results) > len(m.results) {
		m.results = results
	}
	return m.Calls
}

func (m *Model) serveMessages(w http.ResponseWriter, r *http.Request) {
	var asked request
	if json.NewDecoder(r.Body).Decode(&asked) != nil {
		http.NotFound(w, r)
		return
	}
	results := asked.results()
	calls := m.note(r, results)

	id := fmt.Sprint("mock_", len(results))
	block, delta, stop := object{"type": "text", "text": ""}, object{"type": "text_delta", "text": Done}, "end_turn"
	// A request with no tools is a side errand, such as naming the conversation.
	if len(results) < len(calls) && len(asked.Tools) > 0 {
		call := calls[len(results)]
		input, _ := json.Marshal(call.Input)
		block = object{"type": "tool_use", "id": "toolu_" + id, "name": call.Tool, "input": object{}}
		delta, stop = object{"type": "input_json_delta", "partial_json": string(input)}, "tool_use"
	}
	usage := object{"input_tokens": 1, "output_tokens": 1}
	w.Header().Set("Content-Type", "text/event-stream")
	for _, event := range []object{
		{"type": "message_start", "message": object{"id": "msg_" + id, "type": "message", "role": "assistant", "model": asked.Model, "content": []any{}, "usage": usage}},
		{"type": "content_block_start", "index": 0, "content_block": block},
		{"type": "content_block_delta", "index": 0, "delta": delta},
		{"type": "content_block_stop", "index": 0},
		{"type": "message_delta", "delta": object{"stop_reason": stop}, "usage": usage},
		{"type": "message_stop"},
	} {
		data, _ := json.Marshal(event)
		fmt.Fprintf(w, "event: %s\ndata: %s\n\n", event["type"], data)
	}
}
