//go:build linux

package microvm

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/doorseal/doorseal/internal/hint"
)

// CheckKVM says why this user cannot run hardware-assisted virtual machines, if that is so.
func CheckKVM() error { return checkKVM(cpuInfo("flags"), "/dev/kvm") }

func checkKVM(cpuFlags, device string) error {
	// Some hosts offer a /dev/kvm without the hardware, and no stock kernel boots on it.
	flags, module := strings.Fields(cpuFlags), "kvm_intel"
	if slices.Contains(flags, "svm") {
		module = "kvm_amd"
	} else if !slices.Contains(flags, "vmx") {
		return hint.With(errors.New("this CPU offers no hardware virtualisation (no vmx or svm flag)"),
			"turn on VT-x or AMD-V in the firmware, or nested virtualisation if this machine is a VM")
	}
	kvm, err := os.OpenFile(device, os.O_RDWR, 0)
	switch {
	case errors.Is(err, fs.ErrPermission):
		return hint.With(err, `run "sudo usermod -aG kvm $USER" and log in again`)
	case err != nil:
		return hint.With(err, fmt.Sprintf(`run "sudo modprobe %s"`, module))
	}
	return kvm.Close()
}

// cpuInfo returns a field of the first CPU.
func cpuInfo(field string) string {
	info, _ := os.ReadFile("/proc/cpuinfo")
	for line := range strings.Lines(string(info)) {
		if name, value, _ := strings.Cut(line, ":"); strings.TrimSpace(name) == field {
			return strings.TrimSpace(value)
		}
	}
	return ""
}
