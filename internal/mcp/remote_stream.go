package mcp

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"mime"
	"net/http"
	"strconv"
	"time"
)

const eventStream = "text/event-stream"

// A stream is the messages of a response, and of those that resume it.
type stream struct {
	// each takes a message, and reports whether more are wanted.
	each   func([]byte) bool
	lastID string
	pause  time.Duration
}

func isStream(response *http.Response) bool {
	media, _, _ := mime.ParseMediaType(response.Header.Get("Content-Type")) // a bad one is no stream
	return media == eventStream
}

func (s *stream) read(response *http.Response) error {
	if isStream(response) {
		return s.readEvents(newLineReader(response.Body))
	}
	body, err := io.ReadAll(io.LimitReader(response.Body, maxMessage+1))
	if len(body) > maxMessage {
		return errTooLarge
	}
	if body = bytes.TrimSpace(body); err == nil && len(body) > 0 {
		s.each(body)
	}
	return err
}

func (s *stream) readEvents(lines lineReader) error {
	const shortestPause = 100 * time.Millisecond
	var name string
	var data []byte
	for {
		line, err := lines.line()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		line = bytes.TrimSuffix(line, []byte("\r"))
		field, value, _ := bytes.Cut(line, []byte(":"))
		switch value = bytes.TrimPrefix(value, []byte(" ")); string(field) {
		case "event":
			name = string(value)
		case "id":
			s.lastID, s.pause = string(value), cmp.Or(s.pause, shortestPause)
		case "retry":
			if ms, err := strconv.ParseUint(string(value), 10, 24); err == nil {
				s.pause = max(shortestPause, time.Duration(ms)*time.Millisecond)
			}
		case "data":
			if data = append(append(data, value...), '\n'); len(data) > maxMessage {
				return errTooLarge
			}
		}
		if len(line) > 0 {
			continue
		}
		if data = bytes.TrimSpace(data); len(data) > 0 && (name == "" || name == "message") && !s.each(data) {
			return nil
		}
		name, data = "", nil
	}
}
