// Package sandbox runs commands inside walls, on a snapshot of a project. It judges nothing: its
// caller takes a snapshot, gates it, and starts a sandbox from it.
//
// A tier supplies the walls and one byte stream to the guest. Everything else goes over that
// stream, in the protocol of package wire, and is the same for every tier.
package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"syscall"
	"time"

	"github.com/doorseal/doorseal/internal/hint"
	"github.com/doorseal/doorseal/internal/sandbox/wire"
	"github.com/doorseal/doorseal/internal/sandbox/workspace"
)

// grace is how long a command has to end after a signal, before Run gives up on it.
const grace = 3 * time.Second

// The tiers, strongest first.
const (
	MicroVM   = "microvm"
	GVisor    = "gvisor"
	Container = "container"
	// None is the host itself, where no sandbox starts.
	None = "none"
)

// What a limit is when Config leaves it zero.
const (
	DefaultCPUs        = 2
	DefaultMemoryMiB   = 2048
	DefaultProcesses   = 4096
	DefaultBootTimeout = time.Minute
)

// Config describes a sandbox.
type Config struct {
	Tier   string // empty means MicroVM
	VMM    string // "firecracker" or "qemu"
	Kernel string // empty for one that is installed
	// Init is the doorseal binary that runs inside. Empty means this program.
	Init string
	// Programs go into the root image, with what they load. They are names in PATH, or paths.
	Programs []string
	// Image is a container image to use in place of the host's programs.
	Image string
	// Tools are programs that bring their toolchains, or folders.
	Tools []string
	// ReadOnly names files of the project that cannot be changed inside.
	ReadOnly []string

	CPUs        int
	MemoryMiB   int
	DiskMiB     int // zero means three quarters of the memory
	Processes   int
	BootTimeout time.Duration

	copy    bool        // a container gets all files, as it cannot mount the snapshot
	planned plannedRoot // set by PlanAhead
	ahead   *headStart  // set by BootAhead
}

// walls are what a tier provides.
type walls interface {
	// Boot returns the stream to the guest.
	Boot(ctx context.Context) (io.ReadWriteCloser, error)
	// Console returns the last diagnostic output, safe to show.
	Console() []string
	// Close ends everything inside.
	Close() error
}

// A Sandbox is a running guest. It dies with this process.
type Sandbox struct {
	walls  walls
	conn   io.ReadWriteCloser
	setup  wire.Setup
	client *wire.Client
	dir    string
	env    []string
}

// Start boots a sandbox that holds a copy of the snapshot.
func Start(ctx context.Context, snapshot *workspace.Snapshot, config Config) (s *Sandbox, err error) {
	if config = config.withDefaults(); config.ahead != nil {
		s, err = config.ahead.take(ctx)
	} else {
		s, err = raiseWalls(ctx, snapshot, config)
	}
	if err != nil {
		return nil, err
	}
	err = s.booting(ctx, config, func(ctx context.Context) error { return s.moveIn(ctx, snapshot, config) })
	if errors.Is(err, wire.ErrNoOverlay) && !config.isMicroVM() && !config.copy {
		config.copy, config.ahead = true, nil // the walls are the same
		return Start(ctx, snapshot, config)
	}
	if err != nil {
		return nil, err
	}
	return s, nil
}

func (c Config) withDefaults() Config {
	c.CPUs, c.MemoryMiB = cmp.Or(c.CPUs, DefaultCPUs), cmp.Or(c.MemoryMiB, DefaultMemoryMiB)
	c.DiskMiB, c.Processes = cmp.Or(c.DiskMiB, c.MemoryMiB*3/4), cmp.Or(c.Processes, DefaultProcesses)
	c.BootTimeout = cmp.Or(c.BootTimeout, DefaultBootTimeout)
	return c.forHost()
}

func (c Config) isMicroVM() bool { return c.Tier == "" || c.Tier == MicroVM }

// raiseWalls returns a sandbox whose guest has answered, and has no project yet.
func raiseWalls(ctx context.Context, snapshot *workspace.Snapshot, config Config) (*Sandbox, error) {
	s, err := prepare(ctx, snapshot, config)
	if err != nil {
		return nil, err
	}
	if err := s.booting(ctx, config, s.connect); err != nil {
		return nil, err
	}
	return s, nil
}

// booting takes one step of the boot in time, or closes the sandbox.
func (s *Sandbox) booting(ctx context.Context, config Config, step func(context.Context) error) error {
	ctx, cancel := context.WithTimeoutCause(ctx, config.BootTimeout, hint.With(
		fmt.Errorf("the guest did not answer within %v", config.BootTimeout),
		`check this machine with "doorseal doctor", or allow longer with --boot-timeout`))
	defer cancel()
	err := step(ctx)
	if err == nil {
		return nil
	}
	_ = s.Close() // before the console is read, so that it is complete
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return s.withConsole(fmt.Errorf("booting the sandbox: %w", err))
}

func (s *Sandbox) connect(ctx context.Context) (err error) {
	if s.conn, err = s.walls.Boot(ctx); err != nil {
		return err
	}
	defer context.AfterFunc(ctx, func() { _ = s.conn.Close() })()
	s.client, err = wire.Connect(s.conn)
	return err
}

func (s *Sandbox) moveIn(ctx context.Context, snapshot *workspace.Snapshot, config Config) error {
	defer context.AfterFunc(ctx, func() { _ = s.conn.Close() })()
	writeLayer := snapshot.WriteLayer
	if config.copy {
		writeLayer = snapshot.WriteAll
	}
	s.setup.Now, s.setup.ReadOnly = time.Now(), plainFiles(snapshot.FS, config.ReadOnly)
	return s.client.Setup(s.setup, writeLayer)
}

func (s *Sandbox) withConsole(err error) error {
	for _, line := range s.walls.Console() {
		err = hint.With(err, "console: "+line)
	}
	return err
}

// Close ends the sandbox, and whatever still runs in it. What was written there is gone.
func (s *Sandbox) Close() error { return s.walls.Close() }

// A Command is what to run in the workspace. If Stdin and Stdout are a terminal, it gets one too.
type Command struct {
	Args           []string
	Stdin          io.Reader // may be nil
	Stdout, Stderr io.Writer

	// These are set by attach.
	terminal *wire.Terminal
	started  func(*wire.Process)
}

// Interrupted is a signal as the cause of a context's end. Run passes it on.
type Interrupted syscall.Signal

func (i Interrupted) Error() string { return syscall.Signal(i).String() }

// Run returns the command's status, as a shell gives it. When ctx ends, the command gets a signal:
// that of an [Interrupted] cause, or else SIGTERM. If it then does not end in a few seconds, Run
// returns the cause, and leaves the command to Close.
func (s *Sandbox) Run(ctx context.Context, command Command) (int, error) {
	detach, err := attach(ctx, &command)
	if err != nil {
		return 0, err
	}
	defer detach()
	type result struct {
		status int
		err    error
	}
	// The guest may stall any call, so none is made on this goroutine.
	done := make(chan result, 1)
	go func() {
		status, err := s.run(ctx, command)
		done <- result{status, err}
	}()
	var r result
	select {
	case r = <-done:
	case <-ctx.Done():
		select {
		case r = <-done:
		case <-time.After(grace):
			r.err = context.Cause(ctx)
		}
	}
	if errors.Is(r.err, wire.ErrGone) {
		r.err = s.withConsole(r.err)
	}
	return r.status, r.err
}

func (s *Sandbox) run(ctx context.Context, command Command) (int, error) {
	process, err := s.client.Exec(wire.Exec{Args: command.Args, Env: s.env, Dir: []byte(s.dir), Terminal: command.terminal}, command.Stdin)
	if err != nil {
		return 0, err
	}
	if command.started != nil {
		command.started(process)
	}
	defer context.AfterFunc(ctx, func() {
		signal := Interrupted(syscall.SIGTERM)
		errors.As(context.Cause(ctx), &signal)
		_ = process.Signal(int(signal)) // it may have just ended
	})()
	return process.Wait(command.Stdout, command.Stderr)
}

// A Check is one thing that a sandbox needs of this machine.
type Check struct {
	Name string
	// Found says what there is. Otherwise Err says what is wrong, and its hints how to fix it.
	Found string
	Err   error
}

// A Gap is a limit that is not fully enforced.
type Gap struct {
	Limit string // as its flag is named
	Why   string // the rest of a sentence about it
}

// Gaps lists the limits that the tier cannot fully enforce on this host.
func Gaps(config Config) []Gap {
	if config.Tier != None {
		return tierGaps(config)
	}
	var gaps []Gap
	for _, limit := range []string{"cpus", "memory", "disk", "processes", "timeout"} {
		gaps = append(gaps, Gap{limit, "is not enforced without a sandbox"})
	}
	return gaps
}
