package egress

import (
	"bufio"
	"errors"
	"io/fs"
	"os"
	"time"

	"github.com/doorseal/doorseal/internal/state"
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
			case state.Decode(lines.Bytes(), 1, &d) != nil:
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
