package sandbox

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/doorseal/doorseal/internal/sandbox/kernel"
	"github.com/doorseal/doorseal/internal/sandbox/microvm"
	"github.com/doorseal/doorseal/internal/sandbox/parts"
)

// Parts returns what can be installed for config, from the pinned archives or from those given.
func Parts(config Config, firecracker, guestKernel parts.Source) ([]parts.Part, error) {
	if !config.isMicroVM() {
		return nil, fmt.Errorf("only the microvm tier has parts to install, and the tier is %s", config.Tier)
	}
	vmm, err := microvm.Named(config.VMM)
	if err != nil {
		return nil, err
	}
	var all []parts.Part
	var vmmErr, kernelErr error
	var part parts.Part
	if config.VMM == "firecracker" || firecracker != (parts.Source{}) {
		part, vmmErr = microvm.Firecracker().With(firecracker)
		all = append(all, part)
	}
	if config.Kernel == "" {
		part, kernelErr = kernel.Part(vmm.Drivers()).With(guestKernel)
		all = append(all, part)
	} else if guestKernel != (parts.Source{}) {
		kernelErr = errors.New("--kernel names a kernel that is there already, and so does not go with --kernel-from")
	}
	return all, cmp.Or(vmmErr, kernelErr)
}
