//go:build linux

package terminal

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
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
	keepers = "*tar cpio pax cmp *sum wc base64 hexdump od xxd sleep"
)

// A reader is a process whose input is a pipe.
type reader struct {
	name, dir string
	input     fs.FileInfo
}

func readers() (all []reader) {
	dirs, _ := filepath.Glob("/proc/[0-9]*") // the pattern is valid
	for _, dir := range dirs {
		if input, err := os.Stat(dir + "/fd/0"); err == nil && input.Mode()&fs.ModeNamedPipe != 0 {
			comm, _ := os.ReadFile(dir + "/comm") // it may have ended
			all = append(all, reader{strings.TrimSpace(string(comm)), dir, input})
		}
	}
	return all
}

// follow returns a pipe's exposure through its readers, and the name of the one that decides it.
func follow(pipe fs.FileInfo, all []reader) (most exposure, name string) {
	// Pipes can form a ring.
	others := slices.DeleteFunc(slices.Clone(all), func(r reader) bool { return os.SameFile(r.input, pipe) })
	for _, r := range all {
		if !os.SameFile(r.input, pipe) {
			continue
		}
		for _, output := range r.outputs() {
			onward := shows
			if !isTerminalDevice(output) {
				onward, _ = follow(output, others)
			}
			if e := min(r.passesOn(), onward); e > most {
				most, name = e, r.name
			}
		}
	}
	return most, name
}

// outputs leaves out the one for errors, which go to a terminal wherever the text goes.
func (r reader) outputs() (all []fs.FileInfo) {
	paths := []string{r.dir + "/fd/1"}
	if r.name == "tee" {
		paths, _ = filepath.Glob(r.dir + "/fd/*")
	}
	for _, path := range paths {
		if output, err := os.Stat(path); err == nil && !text.MatchAny("0 2", filepath.Base(path)) {
			all = append(all, output)
		}
	}
	return all
}

func (r reader) passesOn() exposure {
	switch {
	case text.MatchAny(copiers, r.name):
		return shows
	case text.MatchAny(keepers, r.name):
		return hidden
	case !text.MatchAny("sh ash bash dash ksh zsh fish", r.name):
		return mayShow
	}
	// A shell leaves the pipe to its children, or reads it itself, as in "while read".
	if children, _ := os.ReadFile(r.dir + "/task/" + filepath.Base(r.dir) + "/children"); len(children) > 0 {
		return hidden
	}
	if waitsIn, _ := os.ReadFile(r.dir + "/wchan"); strings.Contains(string(waitsIn), "pipe") {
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
