//go:build linux

package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"time"
)

// A cost is what one process took. Times are in milliseconds.
type cost struct{ wall, cpu, megabytes float64 }

// A command is a process to time.
type command struct {
	args []string
	// highest is the highest exit status that is no failure.
	highest int
}

func passing(args ...string) command { return command{args, 0} }

// run starts a command in dir, with a throw-away home.
func (b *bench) run(dir string, c command) cost {
	home := filepath.Join(b.scratch, "home")
	if slices.Contains(c.args, "scan") { // a first scan, with no lockfile remembered
		home += " of a scan"
		check(os.RemoveAll(home))
	}
	check(os.MkdirAll(home, 0o700))
	var stderr bytes.Buffer
	cmd := exec.Command(c.args[0], c.args[1:]...)
	cmd.Dir, cmd.Env, cmd.Stderr = dir, []string{"HOME=" + home, "PATH=" + os.Getenv("PATH")}, &stderr
	start := time.Now()
	err := cmd.Run()
	wall, state := time.Since(start), cmd.ProcessState
	if state == nil || state.ExitCode() < 0 || state.ExitCode() > c.highest {
		check(fmt.Errorf("%q in %s: %w\n%s", c.args, dir, err, &stderr))
	}
	usage := state.SysUsage().(*syscall.Rusage)
	return cost{wall.Seconds() * 1000, (state.UserTime() + state.SystemTime()).Seconds() * 1000, float64(usage.Maxrss) / 1024}
}

// compare returns each command's median cost. They take turns, so that a busy moment slows them all, after one round to warm up.
func (b *bench) compare(dir string, runs int, commands ...command) []cost {
	samples := make([][]cost, len(commands))
	for range 1 + runs {
		for i, c := range commands {
			samples[i] = append(samples[i], b.run(dir, c))
		}
	}
	medians := make([]cost, len(commands))
	for i, all := range samples {
		median := func(of func(cost) float64) float64 {
			var values []float64
			for _, c := range all[1:] {
				values = append(values, of(c))
			}
			slices.Sort(values)
			return values[runs/2]
		}
		medians[i] = cost{
			median(func(c cost) float64 { return c.wall }), median(func(c cost) float64 { return c.cpu }), median(func(c cost) float64 { return c.megabytes }),
		}
	}
	return medians
}
