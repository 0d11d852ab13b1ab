package main

import (
	"bufio"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"

	"github.com/doorseal/doorseal/internal/testenv"
	"github.com/doorseal/doorseal/internal/testenv/sandboxtest"
)

// This agent has last words, which it can only say if it is given time and a terminal that takes its output.
const talkingAgent = `#!/bin/sh
chat=~/.claude/projects/p/chat.jsonl
[ "$2" != show ] || exec cat $chat
mkdir -p ${chat%/*}; echo first >$chat
trap 'trap "" HUP INT TERM; seq 50000; sleep 0.3; echo last >>$chat; echo work >file; exit' HUP INT TERM
echo ready; while :; do sleep 0.1; done
`

func TestAnAbruptEndKeepsTheConversation(t *testing.T) {
	testenv.Tool(t, "bwrap")
	for name, signals := range map[string][]syscall.Signal{
		"closed terminal":        {syscall.SIGHUP, syscall.SIGHUP, syscall.SIGTERM},
		"closed, with no signal": nil,
		"Ctrl-C twice":           {syscall.SIGINT, syscall.SIGINT},
		"kill -9":                {syscall.SIGKILL},
	} {
		t.Run(name, func(t *testing.T) {
			home, project, bin := testenv.Home(t), t.TempDir(), t.TempDir()
			sandboxtest.Must(t, os.WriteFile(bin+"/claude", []byte(talkingAgent), 0o755))
			command := func(args ...string) *exec.Cmd {
				run := exec.CommandContext(t.Context(), "doorseal", append(strings.Fields("run --tier container --allow-unsealed -- claude"), args...)...)
				run.Dir, run.Env = project, []string{"HOME=" + home, "PATH=" + bin + ":" + os.Getenv("PATH"), "TMPDIR=" + t.TempDir()}
				return run
			}
			user, tty, err := pty.Open()
			sandboxtest.Must(t, err)
			defer tty.Close()
			run := command()
			run.Stdin, run.Stdout, run.Stderr = tty, tty, tty
			sandboxtest.Must(t, run.Start())
			for lines := bufio.NewScanner(user); lines.Scan() && lines.Text() != "ready"; {
				t.Log(lines.Text())
			}

			want, killed := "first\nlast\n", name == "kill -9"
			for deadline := time.Now().Add(time.Minute); killed && want != "first\n" && time.Now().Before(deadline); {
				if saved, _ := filepath.Glob(home + "/.local/state/doorseal/history/claude*.tar"); len(saved) > 0 {
					want = "first\n"
				}
				time.Sleep(20 * time.Millisecond)
			}
			sandboxtest.Must(t, user.Close())
			for _, signal := range signals {
				_ = run.Process.Signal(signal) // it may have ended
				time.Sleep(50 * time.Millisecond)
			}
			_ = run.Wait()

			if work, _ := os.ReadFile(project + "/file"); !killed && string(work) != "work\n" {
				t.Errorf("the work is %q", work)
			}
			if got, err := command("show").Output(); string(got) != want {
				t.Errorf("the next run found %q, %v, want %q", got, err, want)
			}
		})
	}
}
