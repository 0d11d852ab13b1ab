package agents

import (
	"net"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/doorseal/doorseal/internal/testenv"
)

// Isolated runs a top-level test again, in a network namespace with nothing but
// loopback. It returns true there. Outside, it takes on that run's outcome and
// returns false, upon which the test must return.
func Isolated(t *testing.T) bool {
	t.Helper()
	testenv.E2E(t)
	if Inside() {
		if links, err := net.Interfaces(); err != nil || hasLinkUp(links) {
			t.Fatalf("the network namespace is not a new one: %v, %v", links, err)
		}
		if err := raiseLoopback(); err != nil {
			t.Fatal("cannot bring up loopback: ", err)
		}
		return true
	}
	var out strings.Builder
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.v", "-test.run=^"+regexp.QuoteMeta(t.Name())+"$")
	cmd.Env, cmd.Stdout, cmd.Stderr = append(os.Environ(), insideVariable+"=1"), &out, &out
	cmd.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWNET}
	if os.Geteuid() != 0 {
		cmd.SysProcAttr.Cloneflags |= syscall.CLONE_NEWUSER
		cmd.SysProcAttr.UidMappings = []syscall.SysProcIDMap{{HostID: os.Geteuid(), Size: 1}}
		cmd.SysProcAttr.GidMappings = []syscall.SysProcIDMap{{HostID: os.Getegid(), Size: 1}}
	}
	if err := cmd.Start(); err != nil {
		testenv.Missing(t, "a network namespace ("+err.Error()+")")
	}
	switch err := cmd.Wait(); {
	case err == nil && strings.Contains(out.String(), "--- SKIP: "+t.Name()+" "):
		t.Skip(out.String())
	case err != nil || !strings.Contains(out.String(), "--- PASS: "+t.Name()+" "):
		t.Fatalf("%v\n%s", err, out.String())
	default:
		t.Log(out.String())
	}
	return false
}

func hasLinkUp(links []net.Interface) bool {
	for _, link := range links {
		if link.Flags&net.FlagUp != 0 && link.Flags&net.FlagLoopback == 0 {
			return true
		}
	}
	return false
}

func raiseLoopback() error {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(socket)
	link, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	link.SetUint16(unix.IFF_UP | unix.IFF_LOOPBACK | unix.IFF_RUNNING)
	return unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, link)
}
