package main

import (
	"encoding/json"
	"io"
	"os"
	"sync"

	"github.com/doorseal/doorseal/internal/hint"
	"github.com/doorseal/doorseal/internal/launch/held"
	"github.com/doorseal/doorseal/scanner/fact"
)

// events is the output of "run --format json": an object a line. A nil one writes nothing.
type events struct {
	mutex sync.Mutex
}

func (e *events) send(event any) error {
	if e == nil {
		return nil
	}
	e.mutex.Lock()
	defer e.mutex.Unlock()
	return json.NewEncoder(os.Stdout).Encode(event)
}

// stream sends what is written to it as events of one name. The command cannot forge any other.
func (e *events) stream(name string) io.Writer { return eventWriter{e, name} }

type eventWriter struct {
	events *events
	name   string
}

func (w eventWriter) Write(data []byte) (int, error) {
	return len(data), w.events.send(map[string]any{"event": w.name, "data": data})
}

func (e *events) findings(findings []fact.Finding) error {
	for _, f := range findings {
		event := struct {
			Event string `json:"event"`
			fact.Finding
		}{"finding", f}
		if err := e.send(event); err != nil {
			return err
		}
	}
	return nil
}

func (e *events) work(work *held.Work, left held.Left) error {
	event := map[string]any{"event": "work", "changes": work.Items(), "ignored": work.IgnoredNames()}
	if left.Held {
		event["held"] = work.ID
	}
	if left.Ignored {
		event["kept"] = work.ID
	}
	if work.UndoID != "" {
		event["undo"] = work.UndoID
	}
	return e.send(event)
}

func (e *events) exit(status int, failure error) error {
	event := map[string]any{"event": "exit", "schema": 1, "status": status}
	if failure != nil {
		event["error"], event["hints"] = failure.Error(), append([]string{}, hint.Of(failure)...)
	}
	return e.send(event)
}
