//go:build linux

package main

import (
	"os"
	"os/exec"
	"syscall"
	"testing"

	"github.com/doorseal/doorseal/internal/sandbox/sandboxtest"
	"github.com/doorseal/doorseal/internal/testenv"
)

func TestCtrlZSuspendsARun(t *testing.T) {
	testenv.Tool(t, "bwrap")
	testenv.Home(t)
	screen := sandboxtest.NewScreen(t)
	shell := exec.CommandContext(t.Context(), testenv.Tool(t, "bash"), "--norc", "-i")
	shell.Dir, shell.Env = t.TempDir(), append(os.Environ(), "PS1=host> ", "HISTFILE=")
	shell.Stdin, shell.Stdout, shell.Stderr = screen.TTY, screen.TTY, screen.TTY
	shell.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	sandboxtest.Must(t, shell.Start())

	screen.Expect("host> ")
	screen.Type("doorseal run --tier container --allow-unsealed -- sh -c 'trap \"echo back$((1+1))\" CONT; hostname; until read l; do :; done; echo got $l'\r")
	screen.Expect("doorseal\r\n")
	screen.Type("\x1a")
	screen.Expect("Stopped")
	screen.Expect("host> ")
	screen.Type("fg\r")
	screen.Expect("back2")
	screen.Type("it\r")
	screen.Expect("got it")
	screen.Expect("host> ")
	screen.Type("exit\r")
	sandboxtest.Must(t, shell.Wait())
}
