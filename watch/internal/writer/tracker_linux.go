package writer

import (
	"encoding/binary"
	"os"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/doorseal/doorseal/internal/redact"
	"github.com/doorseal/doorseal/internal/text"
)

// generation bounds the memory: between one and two times as many writes are kept.
const generation = 4096

// A Tracker remembers who closed each file that was written lately. It hears whole file
// systems, since a worm writes into a new folder before that could be marked.
type Tracker struct {
	events *os.File

	mutex sync.Mutex
	// fd is -1 without fanotify.
	fd            int
	recent, older map[version]*Process
	buffer        [4096]byte
}

// A version is a file as one write left it. It outlasts a rename, and not the next write.
type version struct {
	device, inode uint64
	modified      unix.Timespec
}

func versionOf(stat *unix.Stat_t) version {
	return version{uint64(stat.Dev), stat.Ino, stat.Mtim} //nolint:unconvert // Dev has 32 bits on some processors
}

// Start returns a tracker, which knows no writers unless this process may use fanotify.
func Start() *Tracker {
	fd, err := unix.FanotifyInit(unix.FAN_CLASS_NOTIF|unix.FAN_CLOEXEC|unix.FAN_NONBLOCK, unix.O_RDONLY|unix.O_CLOEXEC|unix.O_NONBLOCK|unix.O_LARGEFILE)
	if err != nil {
		return &Tracker{fd: -1}
	}
	t := &Tracker{events: os.NewFile(uintptr(fd), "fanotify"), fd: fd, recent: map[version]*Process{}}
	if conn, err := t.events.SyscallConn(); err == nil {
		go func() {
			_ = conn.Read(func(uintptr) bool { // until Stop
				for t.readSome() {
				}
				return false
			})
		}()
	}
	return t
}

// Cover extends the tracker to the file system that holds dir, if it can.
func (t *Tracker) Cover(dir string) {
	mark := func(extent uint) error {
		return unix.FanotifyMark(t.fd, unix.FAN_MARK_ADD|extent, unix.FAN_CLOSE_WRITE, unix.AT_FDCWD, dir)
	}
	if t.fd >= 0 && mark(unix.FAN_MARK_FILESYSTEM) != nil {
		_ = mark(unix.FAN_MARK_MOUNT) // a writer's name is an extra
	}
}

// Of returns the process that left the file as it is, or nil.
func (t *Tracker) Of(path string) *Process {
	var stat unix.Stat_t
	if t.fd < 0 || unix.Stat(path, &stat) != nil {
		return nil
	}
	t.readSome()
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if process := t.recent[versionOf(&stat)]; process != nil {
		return process.redacted()
	}
	return t.older[versionOf(&stat)].redacted()
}

// Stop ends the tracking.
func (t *Tracker) Stop() {
	t.mutex.Lock()
	t.fd = -1
	t.mutex.Unlock()
	if t.events != nil {
		_ = t.events.Close() // nothing was written to it
	}
}

// readSome takes in one batch of events, and reports whether there may be more.
func (t *Tracker) readSome() bool {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	n, err := unix.Read(t.fd, t.buffer[:])
	if err != nil {
		return t.fd >= 0 && err != unix.EAGAIN // any other error cost one event, whose file would not open
	}
	var process *Process
	for rest := t.buffer[:n]; len(rest) > 0; {
		var event unix.FanotifyEventMetadata
		if _, err := binary.Decode(rest, binary.NativeEndian, &event); err != nil {
			break
		}
		if rest = rest[event.Event_len:]; event.Fd < 0 {
			continue // the queue overflowed
		}
		if process == nil || process.PID != int(event.Pid) {
			process = describe(int(event.Pid))
		}
		var stat unix.Stat_t
		if unix.Fstat(int(event.Fd), &stat) == nil && event.Pid > 0 {
			t.remember(versionOf(&stat), process)
		}
		_ = unix.Close(int(event.Fd)) // it was only read
	}
	return true
}

func (t *Tracker) remember(v version, process *Process) {
	if len(t.recent) >= generation {
		t.older, t.recent = t.recent, map[version]*Process{}
	}
	t.recent[v] = process
}

// describe must be quick, as the process may be about to end.
func describe(pid int) *Process {
	dir := "/proc/" + strconv.Itoa(pid)
	program, _ := os.Readlink(dir + "/exe")
	command, _ := os.ReadFile(dir + "/cmdline")
	return &Process{pid, program, string(command[:min(len(command), 400)])}
}

func (p *Process) redacted() *Process {
	if p == nil {
		return nil
	}
	command := strings.TrimSpace(strings.ReplaceAll(p.Command, "\x00", " "))
	return &Process{p.PID, p.Program, text.Clip(redact.Text(command), 200)}
}
