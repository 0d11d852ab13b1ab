//go:build linux

package container

import (
	"context"
	"fmt"
	"os/exec"
	"strings"
	"time"

	"github.com/doorseal/doorseal/internal/hint"
)

// CheckHost says why this user cannot make containers with program, if that is so. Only trying
// tells: sysctls, seccomp filters and AppArmor profiles all have a say.
func (r Runtime) CheckHost(program string) error {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	if out, err := exec.CommandContext(ctx, program, r.trial...).CombinedOutput(); err != nil {
		reason, _, _ := strings.Cut(strings.TrimSpace(string(out)), "\n")
		return hint.With(fmt.Errorf("%s cannot start a container (%w): %s", r.program, err, reason),
			"it needs user namespaces: see the sysctls user.max_user_namespaces and kernel.apparmor_restrict_unprivileged_userns",
			`or use "--tier microvm --vmm qemu", which needs none`)
	}
	return nil
}
