package agents

import (
	"encoding/json"
	"fmt"
	"net/http"
)

func (m *Model) serveResponses(w http.ResponseWriter, r *http.Request) {
	var asked struct {
		Input []struct {
			Type   string
			Output json.RawMessage
		}
	}
	if json.NewDecoder(r.Body).Decode(&asked) != nil {
		w.WriteHeader(http.StatusUpgradeRequired) // upon which Codex gives up on WebSockets
		return
	}
	var results []Result
	for _, item := range asked.Input {
		if item.Type == "function_call_output" {
			results = append(results, Result{Text: string(item.Output)})
		}
	}
	calls := m.note(r, results)
	id := fmt.Sprint("mock_", len(results))
	item := object{"type": "message", "role": "assistant", "id": "msg_" + id, "content": []object{{"type": "output_text", "text": Done}}}
	if len(results) < len(calls) {
		call := calls[len(results)]
		input, _ := json.Marshal(call.Input)
		item = object{"type": "function_call", "call_id": "call_" + id, "name": call.Tool, "arguments": string(input)}
	}
	sendEvents(w,
		object{"type": "response.created", "response": object{"id": id}},
		object{"type": "response.output_item.done", "item": item},
		object{"type": "response.completed", "response": object{"id": id}})
}

func (m *Model) serveGemini(w http.ResponseWriter, r *http.Request) {
	type contents []struct {
		Parts []struct{ FunctionResponse json.RawMessage }
	}
	var asked struct {
		Contents contents
		Request  *struct{ Contents contents } // Code Assist wraps the request, and its answer
	}
	if json.NewDecoder(r.Body).Decode(&asked) != nil {
		http.NotFound(w, r)
		return
	}
	if asked.Request != nil {
		asked.Contents = asked.Request.Contents
	}
	var results []Result
	for _, content := range asked.Contents {
		for _, part := range content.Parts {
			if part.FunctionResponse != nil {
				results = append(results, Result{Text: string(part.FunctionResponse)})
			}
		}
	}
	calls := m.note(r, results)
	part := object{"text": Done}
	if len(results) < len(calls) {
		call := calls[len(results)]
		part = object{"functionCall": object{"name": call.Tool, "args": call.Input}}
	}
	answer := object{"candidates": []object{{"content": object{"role": "model", "parts": []object{part}}, "finishReason": "STOP"}}}
	if asked.Request != nil {
		answer = object{"response": answer}
	}
	sendEvents(w, answer)
}

func sendEvents(w http.ResponseWriter, events ...object) {
	w.Header().Set("Content-Type", "text/event-stream")
	for _, event := range events {
		data, _ := json.Marshal(event)
		fmt.Fprintf(w, "data: %s\n\n", data)
	}
}
