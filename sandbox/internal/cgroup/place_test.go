//go:build linux

package cgroup

import (
	"maps"
	"testing"

	"github.com/doorseal/doorseal/internal/testenv/sandboxtest"
)

// TestLimitsInCgroups, in cmd/doorseal, has a real kernel keep the limits.
func TestASandboxNeverLeavesALimitBehind(t *testing.T) {
	tree := func(changes map[string]string) string {
		files := map[string]string{
			"app/cgroup.procs": "", "app/cgroup.subtree_control": "memory pids\n",
			"app/own/memory.max": "max\n", "app/own/cpu.max": "max 100000\n", "app/own/pids.max": "300\n",
		}
		maps.Copy(files, changes)
		return sandboxtest.Folder(t, files)
	}
	mount := tree(nil)
	if place, err := find(mount, "/app/own"); place != (Place{mount + "/app", 300}) {
		t.Errorf("got %+v, %v", place, err)
	}
	for want, changes := range map[string]map[string]string{
		"under the memory.max": {"app/own/memory.max": "1073741824\n"},
		"under the cpu.max":    {"app/own/cpu.max": "50000 100000\n"},
		"the pids controller":  {"app/cgroup.subtree_control": "cpu memory\n"},
	} {
		_, err := find(tree(changes), "/app/own")
		sandboxtest.WantError(t, err, want)
	}
	_, err := find(mount, "/../other")
	sandboxtest.WantError(t, err, "out of sight")
}
