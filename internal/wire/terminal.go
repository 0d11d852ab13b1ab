package wire

// The frames of a command that has a terminal.
const (
	KindResize  Kind = 8  // Resize
	KindStopped Kind = 40 // on an Exec stream: the command was suspended, and waits for SIGCONT
)

// A Terminal is a command's input and output.
type Terminal struct {
	Size Size
	// Stderr is set if errors go to it too. They then arrive as Stdout frames.
	Stderr bool
}

// Size is that of a terminal.
type Size struct {
	Rows, Columns uint16
}

// Resize changes the size of a command's terminal.
type Resize struct {
	PID  int
	Size Size
}

// Resize changes the size of the command's terminal.
func (p *Process) Resize(size Size) error {
	return p.client.call(KindResize, Resize{PID: p.pid, Size: size})
}
