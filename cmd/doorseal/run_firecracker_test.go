//go:build linux && amd64

package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/doorseal/doorseal/internal/sandbox/guest"
	"github.com/doorseal/doorseal/internal/sandbox/image"
	"github.com/doorseal/doorseal/internal/sandbox/kernel"
	"github.com/doorseal/doorseal/internal/sandbox/microvm"
	"github.com/doorseal/doorseal/internal/sandbox/sandboxtest"
	"github.com/doorseal/doorseal/internal/testenv"
)

// firecrackerSession is what a user types, in an empty folder, and what is left afterwards.
const firecrackerSession = `
mkdir -p project/.claude && cd project
echo '{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "echo done"}]}]}}' > .claude/settings.json
touch only-in-the-project
doorseal seal --yes
echo ping | doorseal run --memory 512 --boot-timeout 5m -- sh -c '
	uname -r; ls; echo "stdin: $(cat)"; echo "interfaces:" $(ls /sys/class/net)
	echo "transport: $(ls /sys/bus/virtio/drivers | grep vsock)"
	exit 7'
echo "status: $?"
echo "left: [$(ls -A "$HOME"/.cache/doorseal/sandbox/*/scratch)]"
`

// TestRunOnRealFirecracker runs the built doorseal with the binary that DOORSEAL_TEST_FIRECRACKER
// names. Without usable KVM, both run in a machine whose virtualisation QEMU emulates.
func TestRunOnRealFirecracker(t *testing.T) {
	firecracker := os.Getenv("DOORSEAL_TEST_FIRECRACKER")
	if firecracker == "" {
		t.Skip("DOORSEAL_TEST_FIRECRACKER does not name a Firecracker binary")
	}
	vmm, err := microvm.Named("firecracker")
	sandboxtest.Must(t, err)
	guestKernel, err := kernel.Find("", vmm.Drivers())
	sandboxtest.Must(t, err)

	bin := t.TempDir()
	sandboxtest.Must(t, os.Symlink(testenv.Tool(t, "doorseal"), filepath.Join(bin, "doorseal")))
	firecracker, err = filepath.Abs(firecracker)
	sandboxtest.Must(t, err)
	sandboxtest.Must(t, os.Symlink(firecracker, filepath.Join(bin, "firecracker")))
	path := []string{bin, "/usr/bin", "/bin", "/usr/sbin", "/sbin"}

	ctx, cancel := context.WithTimeout(t.Context(), 8*time.Minute)
	defer cancel()
	session := exec.CommandContext(ctx, "/bin/sh", "-c", firecrackerSession)
	session.Dir = t.TempDir()
	session.Env = []string{"PATH=" + strings.Join(path, ":"), "HOME=" + t.TempDir()}
	if err := microvm.CheckKVM(); err != nil {
		t.Logf("nesting: %v", err)
		session = nested(ctx, t, guestKernel, path)
	}
	output, err := session.CombinedOutput()
	t.Logf("%s", output)
	sandboxtest.Must(t, err)
	for _, want := range []string{
		guestKernel.Release, "only-in-the-project", "stdin: ping", "interfaces: lo",
		"transport: vmw_vsock_virtio_transport", "status: 7", "left: []",
	} {
		if !regexp.MustCompile(`(?m)^` + regexp.QuoteMeta(want) + `\r?$`).Match(output) {
			t.Errorf("no line %q", want)
		}
	}
}

// nested returns a machine with a working /dev/kvm that runs the session and stops. It has this
// host's kernel and tools at their usual paths, so doorseal finds them as it would here.
func nested(ctx context.Context, t *testing.T, guestKernel *kernel.Kernel, path []string) *exec.Cmd {
	qemu := testenv.Tool(t, "qemu-system-x86_64")
	tree, err := image.Root(path, "", "doorseal", "firecracker", "mount", "insmod")
	sandboxtest.Must(t, err)
	modules := "/lib/modules/" + guestKernel.Release
	for _, file := range append(guestKernel.Modules, guestKernel.Path, modules+"/modules.dep", modules+"/modules.builtin") {
		_, err := tree.AddHost(file)
		sandboxtest.Must(t, err)
	}
	outer, err := kernel.Find(guestKernel.Path, []string{"kvm_amd"})
	sandboxtest.Must(t, err)
	sandboxtest.Must(t, tree.AddModules(outer.Modules))
	tree.AddData("/init", 0o755, fmt.Appendf(nil, `#!/bin/sh
export PATH=%s HOME=/home/user
mkdir -p /proc /dev /sys /projects "$HOME"
mount -t proc proc /proc; mount -t devtmpfs dev /dev; mount -t sysfs sys /sys
for module in %s/*; do insmod "$module"; done
cd /projects; echo
%s
stty -echo # returns once the console has sent everything
echo b > /proc/sysrq-trigger
`, strings.Join(path, ":"), guest.ModuleDir, firecrackerSession))

	initramfs, err := os.Create(filepath.Join(t.TempDir(), "initramfs"))
	sandboxtest.Must(t, err)
	defer initramfs.Close()
	sandboxtest.Must(t, tree.WriteCPIO(ctx, initramfs))
	return exec.CommandContext(ctx, qemu, "-machine", "q35", "-accel", "tcg", "-cpu", "EPYC,+svm,+npt", "-m", "2048",
		"-nodefaults", "-display", "none", "-serial", "stdio", "-no-reboot",
		"-kernel", outer.Path, "-initrd", initramfs.Name(), "-append", "console=ttyS0 quiet panic=-1")
}
