// Package writer names the process that last wrote a file. That takes fanotify, and so root on Linux.
package writer

// A Process is one that wrote a file. Of one that ended at once, only the id is known.
type Process struct {
	PID     int    `json:"pid"`
	Program string `json:"program,omitempty"`
	// Command has its secrets redacted.
	Command string `json:"command,omitempty"`
}
