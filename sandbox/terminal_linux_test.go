package sandbox

import (
	"context"
	"os"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"
	"golang.org/x/term"

	"github.com/doorseal/doorseal/internal/testenv/sandboxtest"
)

func TestATerminal(t *testing.T) {
	onEveryTier(t, func(t *testing.T, config spec) {
		box, err := startIn(t, sandboxtest.Folder(t, nil), config)
		sandboxtest.Must(t, err)
		defer box.Close()
		screen := sandboxtest.NewScreen(t)
		before, err := term.GetState(int(screen.TTY.Fd()))
		sandboxtest.Must(t, err)
		// With a time limit, a command that stops is resumed, and this process is not suspended.
		ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
		defer cancel()
		run := func(args ...string) <-chan int {
			done := make(chan int, 1)
			go func() {
				status, err := box.Exec(ctx, Command{Args: args, Stdin: screen.TTY, Stdout: screen.TTY, Stderr: screen.TTY})
				if err != nil {
					t.Error(err)
				}
				done <- status
			}()
			return done
		}

		done := run("sh", "-c", `test -t 0 -a -t 1 -a -t 2 && stty size; trap 'stty size' WINCH
			echo ready; while :; do sleep 0.1; done`)
		screen.Expect("24 80\r\nready")
		sandboxtest.Must(t, pty.Setsize(screen.TTY, &pty.Winsize{Rows: 50, Cols: 132}))
		sandboxtest.Must(t, syscall.Kill(os.Getpid(), syscall.SIGWINCH))
		screen.Expect("50 132")
		screen.Type("\x03")
		if status := <-done; status != 130 {
			t.Errorf("after Ctrl-C: status %d", status)
		}

		done = run("bash", "--norc", "-i")
		screen.Expect("$ ")
		screen.Type("sh -c 'echo job$((1+1)); read line; echo got $line'\r")
		screen.Expect("job2")
		screen.Type("\x1a")
		screen.Expect("Stopped")
		screen.Expect("$ ")
		screen.Type("fg\r")
		screen.Expect("got $line'")
		screen.Type("it\r")
		screen.Expect("got it")
		screen.Expect("$ ")
		screen.Type("exit 7\r")
		if status := <-done; status != 7 {
			t.Errorf("a shell: status %d", status)
		}

		done = run("sh", "-c", `printf 'a\033]52;c;aGk=\ab'; kill -TSTP 0; seq 5000`)
		screen.Expect("ab1\r\n")
		screen.Expect("4999\r\n5000")
		<-done
		if after, _ := term.GetState(int(screen.TTY.Fd())); *after != *before {
			t.Error("the terminal was not restored")
		}
		screen.Type("next\r")
		line := make([]byte, 5)
		if _, err := screen.TTY.Read(line); err != nil || string(line) != "next\n" {
			t.Errorf("the next reader got %q", line)
		}
	})
}
