package mcp

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
)

func ownGroup() *syscall.SysProcAttr { return nil }

// signalGroup ends a running process with its descendants. Windows has no gentler way for a console program.
func signalGroup(leader *os.Process, kill bool) {
	if !kill {
		taskkill := filepath.Join(os.Getenv("SystemRoot"), "System32", "taskkill.exe")
		_ = exec.Command(taskkill, "/T", "/F", "/PID", strconv.Itoa(leader.Pid)).Run() // Kill is the fallback
	}
	_ = leader.Kill() // it may have ended
}
