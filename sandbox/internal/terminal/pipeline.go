//go:build linux

package terminal

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/doorseal/doorseal/internal/text"
)

// An exposure is how surely a pipe's bytes end on a terminal.
type exposure int

const (
	hidden exposure = iota
	// mayShow is for any program that is in neither list. No byte is changed, and the output ends at a [tripwire].
	mayShow
	shows
)

// The same bytes must reach "cmp" as they are and "cat" only filtered, and nothing but the name tells the two apart.
const (
	copiers = "ack ag *awk bat batcat cat ccze col colordiff column cut delta expand fmt fold grcat *grep head less more " +
		"most nl paste pr pv rev rg sed shuf sort sponge tac tail tee tr ts unexpand uniq"
	keepers = "*tar cpio pax cmp *sum wc base64 hexdump od xxd"
)

// A reader is a process that has a pipe open for reading.
type reader struct {
	name, pid string
	input     fs.FileInfo
}

// readers looks at each other process's input, and in this session at all its descriptors, as "<(…)" and "$(…)" use.
func readers() (all []reader) {
	session, _ := unix.Getsid(0)
	processes, _ := os.ReadDir("/proc")
	for _, process := range processes {
		pid, err := strconv.Atoi(process.Name())
		if err != nil || pid == os.Getpid() {
			continue
		}
		dir := "/proc/" + process.Name()
		paths := []string{dir + "/fd/0"}
		if its, _ := unix.Getsid(pid); its == session {
			paths, _ = filepath.Glob(dir + "/fd/*") // the pattern is valid
		}
		for _, path := range paths {
			if input := readEnd(path); input != nil {
				comm, _ := os.ReadFile(dir + "/comm") // it may have ended
				all = append(all, reader{strings.TrimSpace(string(comm)), process.Name(), input})
			}
		}
	}
	return all
}

// readEnd returns the pipe that a descriptor reads, or nil. Its link's mode says how it was opened.
func readEnd(path string) fs.FileInfo {
	if pipe, err := os.Stat(path); err == nil && pipe.Mode()&fs.ModeNamedPipe != 0 {
		if link, err := os.Lstat(path); err == nil && link.Mode()&0o400 != 0 {
			return pipe
		}
	}
	return nil
}

// follow returns a pipe's exposure through its readers, and the name of the one that decides it.
func follow(pipe fs.FileInfo, all []reader) (most exposure, name string) {
	var own, others []reader // each is followed once, as pipes can form a ring
	for _, r := range all {
		if os.SameFile(r.input, pipe) {
			own = append(own, r)
		} else {
			others = append(others, r)
		}
	}
	for _, r := range own {
		for _, output := range r.outputs() {
			onward := shows
			if !isTerminalDevice(output) {
				onward, _ = follow(output, others)
			}
			if e := min(r.passesOn(own), onward); e > most {
				most, name = e, r.name
			}
		}
	}
	return most, name
}

// outputs leaves out the one for errors, which go to a terminal wherever the text goes.
func (r reader) outputs() (all []fs.FileInfo) {
	paths := []string{"/proc/" + r.pid + "/fd/1"}
	if r.name == "tee" {
		paths, _ = filepath.Glob("/proc/" + r.pid + "/fd/*")
	}
	for _, path := range paths {
		if output, err := os.Stat(path); err == nil && !text.MatchAny("0 2", filepath.Base(path)) {
			all = append(all, output)
		}
	}
	return all
}

// passesOn says how surely the reader prints what it reads. The peers are those of the same pipe.
func (r reader) passesOn(peers []reader) exposure {
	switch {
	case text.MatchAny(copiers, r.name):
		return shows
	case text.MatchAny(keepers, r.name):
		return hidden
	case !text.MatchAny("sh ash bash dash ksh zsh fish", r.name):
		return mayShow
	}
	// A shell leaves the pipe to a child, or reads it itself, as in "while read", or has yet to say who will.
	list, _ := os.ReadFile("/proc/" + r.pid + "/task/" + r.pid + "/children")
	children := strings.Fields(string(list))
	if slices.ContainsFunc(peers, func(peer reader) bool { return slices.Contains(children, peer.pid) }) {
		return hidden
	}
	waitsIn, _ := os.ReadFile("/proc/" + r.pid + "/wchan")
	if len(children) == 0 && strings.Contains(string(waitsIn), "pipe") {
		return shows
	}
	return mayShow
}

// isTerminalDevice goes by the device's number, as opening another program's device could disturb it.
func isTerminalDevice(info fs.FileInfo) bool {
	const consoles, current, firstPseudo, lastPseudo = 4, 5, 136, 143
	stat, ok := info.Sys().(*syscall.Stat_t)
	if !ok || info.Mode()&fs.ModeCharDevice == 0 {
		return false
	}
	major := unix.Major(stat.Rdev)
	return major == consoles || major == current || major >= firstPseudo && major <= lastPseudo
}
