//go:build unix

package mcp

import (
	"os"
	"syscall"
)

func signalGroup(leader *os.Process, kill bool) {
	signal := syscall.SIGTERM
	if kill {
		signal = syscall.SIGKILL
	}
	_ = syscall.Kill(-leader.Pid, signal) // there may be nobody left
}
