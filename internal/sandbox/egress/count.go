package egress

import (
	"bufio"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"time"
)

// Count sums the logged decisions from a time on. Unread lines are damaged, or of a later version.
func Count(start time.Time) (allowed, denied, unread int, err error) {
	dir, err := LogFolder()
	if err != nil {
		return 0, 0, 0, err
	}
	logs := os.DirFS(dir)
	names, err := fs.Glob(logs, "*.jsonl")
	for _, name := range names {
		file, err := logs.Open(name)
		if err != nil {
			return 0, 0, 0, err
		}
		lines := bufio.NewScanner(file)
		for lines.Scan() {
			var d Decision
			switch {
			case json.Unmarshal(lines.Bytes(), &d) != nil || d.Schema != 1:
				unread++
			case d.Time.Before(start):
			case d.Allowed:
				allowed++
			default:
				denied++
			}
		}
		if err := errors.Join(lines.Err(), file.Close()); err != nil {
			return 0, 0, 0, err
		}
	}
	return allowed, denied, unread, err
}
