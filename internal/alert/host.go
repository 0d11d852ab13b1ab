package alert

import (
	"cmp"
	"os"
	"os/user"
	"runtime"
	"strings"

	"github.com/doorseal/doorseal/scanner/fact"
)

// A host says where an event comes from.
type host struct {
	Name string `json:"name"`
	// ID outlasts a change of name where the system has a machine id, which it does not give away.
	ID      string `json:"id"`
	User    string `json:"user"`
	OS      string `json:"os"`
	Version string `json:"doorseal"`
}

func thisHost(version string) host {
	name, _ := os.Hostname()
	machine, _ := os.ReadFile("/etc/machine-id")
	h := host{Name: name, ID: fact.Digest("doorseal host", cmp.Or(strings.TrimSpace(string(machine)), name))[:32], OS: runtime.GOOS, Version: version}
	if current, err := user.Current(); err == nil {
		h.User = current.Username
	}
	return h
}
