// Package writer names the process that last wrote a file. That takes fanotify, and so root on Linux.
package writer

// A Process is one that wrote a file.
type Process struct {
	PID              int
	Program, Command string
}
