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
)

// copiers are programs that print the text that they read. Any other may be reading binary data, as tar does.
const copiers = `ack ag awk bat batcat cat ccze col colordiff column cut delta egrep expand fgrep fmt fold gawk grcat grep head
	less mawk more most nawk nl paste pr pv rev rg sed shuf sort sponge tac tail tee tr ts ugrep unexpand uniq`

// copier returns the name of a program that reads a pipe and copies it to a terminal, by itself or through others.
func copier(pipe fs.FileInfo) string {
	var names, dirs []string
	known := strings.Fields(copiers)
	processes, _ := os.ReadDir("/proc")
	for _, process := range processes {
		if !digits(process.Name()) {
			continue
		}
		dir := "/proc/" + process.Name()
		comm, _ := os.ReadFile(dir + "/comm")
		if name := strings.TrimSpace(string(comm)); slices.Contains(known, name) || isReadLoop(name, process.Name()) {
			names, dirs = append(names, name), append(dirs, dir)
		}
	}
	var follow func(pipe fs.FileInfo) string
	follow = func(pipe fs.FileInfo) string {
		for i, dir := range dirs {
			if input, err := os.Stat(dir + "/fd/0"); dir == "" || err != nil || !os.SameFile(input, pipe) {
				continue
			}
			dirs[i] = "" // pipes can form a ring
			outputs, _ := filepath.Glob(dir + "/fd/*")
			for _, path := range outputs {
				// Errors go to a terminal wherever the text goes. Only tee has outputs besides its first.
				if fd, _ := strconv.Atoi(filepath.Base(path)); fd != 1 && (fd <= 2 || names[i] != "tee") {
					continue
				}
				if output, err := os.Stat(path); err == nil && (isTerminalDevice(output) || follow(output) != "") {
					return names[i]
				}
			}
		}
		return ""
	}
	return follow(pipe)
}

// isReadLoop reports whether a process is a shell that reads a pipe itself, as in "while read", and leaves it to no child.
func isReadLoop(name, pid string) bool {
	if !slices.Contains([]string{"sh", "ash", "bash", "dash", "ksh", "zsh", "fish"}, name) {
		return false
	}
	waitsIn, _ := os.ReadFile(filepath.Join("/proc", pid, "wchan"))
	children, _ := os.ReadFile(filepath.Join("/proc", pid, "task", pid, "children"))
	return strings.Contains(string(waitsIn), "pipe") && len(children) == 0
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
