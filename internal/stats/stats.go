// Package stats keeps count of what doorseal decides by itself and what it asks, on this machine
// alone. A record holds no path, host or command.
package stats

import (
	"encoding/json"
	"os"
	"path/filepath"
	"time"

	"github.com/doorseal/doorseal/internal/state"
)

const version = 1

// Quick is too short a time to have read a question.
const Quick = 2 * time.Second

type record struct {
	Version int       `json:"version"`
	Time    time.Time `json:"time"`
	Topic   string    `json:"topic"`
	Allowed int       `json:"allowed,omitempty"`
	Stopped int       `json:"stopped,omitempty"`
	// AnswerMS is how long a person took. Only a question has it.
	AnswerMS *int64 `json:"answerMs,omitempty"`
}

// Decided records actions that were let through or stopped without a question.
func Decided(topic string, allowed, stopped int) {
	if allowed+stopped > 0 {
		add(record{Topic: topic, Allowed: allowed, Stopped: stopped})
	}
}

// Asked records a question, and how long its answer took.
func Asked(topic string, approved bool, took time.Duration) {
	r := record{Topic: topic, Stopped: 1, AnswerMS: new(took.Milliseconds())}
	if approved {
		r.Allowed, r.Stopped = 1, 0
	}
	add(r)
}

const fileName = "stats.jsonl"

// add gives up quietly: a count is no reason to fail what is being counted.
func add(r record) {
	name, err := state.Dir(fileName)
	if err != nil || os.MkdirAll(filepath.Dir(name), 0o700) != nil {
		return
	}
	if file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600); err == nil {
		r.Version, r.Time = version, time.Now().UTC().Truncate(time.Second)
		_ = json.NewEncoder(file).Encode(r) // one write, so lines of several processes do not mix
		_ = file.Close()
	}
}

// Counts sum up records.
type Counts struct {
	// Allowed and Stopped were decided without asking.
	Allowed int `json:"allowed"`
	Stopped int `json:"stopped"`
	// Of the questions Asked, some were Approved, and some of those within [Quick].
	Asked           int `json:"asked"`
	Approved        int `json:"approved"`
	ApprovedQuickly int `json:"approvedWithinTwoSeconds"`
}

// Add returns the sum of two counts.
func (c Counts) Add(d Counts) Counts {
	return Counts{c.Allowed + d.Allowed, c.Stopped + d.Stopped, c.Asked + d.Asked, c.Approved + d.Approved, c.ApprovedQuickly + d.ApprovedQuickly}
}

func (r record) counts() Counts {
	switch {
	case r.AnswerMS == nil:
		return Counts{Allowed: r.Allowed, Stopped: r.Stopped}
	case *r.AnswerMS <= Quick.Milliseconds():
		return Counts{Asked: 1, Approved: r.Allowed, ApprovedQuickly: r.Allowed}
	}
	return Counts{Asked: 1, Approved: r.Allowed}
}

// Since sums the records from a time on, by topic. It also counts the lines that are damaged or of a later version.
func Since(start time.Time) (topics map[string]Counts, unread int, err error) {
	topics = map[string]Counts{}
	name, err := state.Dir(fileName)
	if err != nil {
		return nil, 0, err
	}
	unread, err = state.ReadLines(name, version, func(r record) {
		if !r.Time.Before(start) {
			topics[r.Topic] = topics[r.Topic].Add(r.counts())
		}
	})
	return topics, unread, err
}
