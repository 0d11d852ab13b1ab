package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/doorseal/doorseal/internal/fact"
	"github.com/doorseal/doorseal/internal/hint"
	"github.com/doorseal/doorseal/internal/mcp"
	"github.com/doorseal/doorseal/internal/mcp/pin"
	"github.com/doorseal/doorseal/internal/redact"
	"github.com/doorseal/doorseal/internal/sandbox"
	"github.com/doorseal/doorseal/internal/source"
	"github.com/doorseal/doorseal/internal/text"
)

// list reads a server, unless its listing is known.
func (p *pinning) list(ctx context.Context, server *fact.Fact, known *pin.Listing) (listing *pin.Listing, err error) {
	if known != nil {
		return known, nil
	}
	timeout, place := cmp.Or(p.timeout, 30*time.Second), mcp.Place{Home: p.tree.Home, Project: p.tree.Home}
	if server.Launch.URL != "" {
		return p.listRemote(ctx, server, place, timeout)
	}
	if !p.home {
		place.Project = filepath.Join(p.tree.Dir, filepath.FromSlash(server.Dir))
	}
	if _, registry := mcp.Runner(server.Launch.Argv[0]); registry != "" {
		timeout = cmp.Or(p.timeout, 3*time.Minute)
	}
	var stderr tail
	if p.snapshot == nil {
		command := place.Command(server.Launch, os.LookupEnv)
		listing, err = mcp.List(ctx, func() (mcp.Server, error) {
			process := exec.Command(command.Argv[0], command.Argv[1:]...)
			process.Dir, process.Env, process.Stderr = command.Dir, append(os.Environ(), command.Env...), &stderr
			return mcp.Start(process)
		}, timeout)
	} else {
		listing, err = p.listInSandbox(ctx, server.Launch, place, timeout, &stderr)
	}
	if err != nil {
		return nil, hint.With(err, stderr.lines()...)
	}
	return listing, nil
}

// listRemote asks from this machine, as nothing of the server runs here. Only a
// sealed entry is given variables, or any repository could name one and an address.
func (p *pinning) listRemote(ctx context.Context, server *fact.Fact, place mcp.Place, timeout time.Duration) (*pin.Listing, error) {
	launch, wanted := server.Launch, ""
	approved := p.home || server.Scope == fact.Project && p.checked.Sealed || server.Scope != fact.Project && p.checked.Personal != nil
	lookup := func(name string) (string, bool) {
		value, set := os.LookupEnv(name)
		if set && !approved {
			wanted = name
		}
		return value, set
	}
	endpoint := mcp.Endpoint{URL: place.Expand(launch.URL, lookup), Header: http.Header{}}
	for name, value := range launch.Headers {
		endpoint.Header.Set(name, place.Expand(value, lookup))
	}
	if wanted != "" {
		return nil, hint.With(fmt.Errorf("it would be sent your %s, and no seal approves that", wanted), `review the entry with "doorseal seal", then pin it`)
	}
	return mcp.List(ctx, func() (mcp.Server, error) { return mcp.Dial(endpoint, timeout) }, timeout)
}

// listInSandbox gives each server a sandbox of its own, so that none can answer for another.
func (p *pinning) listInSandbox(ctx context.Context, launch *fact.Launch, place mcp.Place, timeout time.Duration, stderr io.Writer) (*pin.Listing, error) {
	tools, registry := mcp.Runner(launch.Argv[0])
	grants := p.network
	if registry != "" {
		grants.allow = append(slices.Clip(grants.allow), registry)
	}
	network, err := grants.parse()
	if err != nil {
		return nil, err
	}
	defer network.close()
	if err := network.open(ctx, p.snapshot.Dir); err != nil {
		return nil, err
	}
	if p.home {
		place.Project = p.snapshot.Dir
	}
	placeholders := map[string]string{}
	for _, credential := range network.credentials {
		placeholders[credential.Name] = credential.Placeholder
	}
	command := place.CommandWithoutSecrets(launch, placeholders)

	config := p.config()
	config.Programs, config.Tools = []string{command.Program()}, append(tools, p.tools...)
	box, err := sandbox.Start(ctx, p.snapshot, config)
	if err != nil {
		return nil, hint.With(err, "choose another sandbox with --tier, or start the server on this machine with --no-sandbox")
	}
	defer box.Close()
	if err := cmp.Or(p.removeConfigs(ctx, box), network.attach(box), box.Furnish(command.Env, nil)); err != nil {
		return nil, err
	}
	listing, err := mcp.List(ctx, func() (mcp.Server, error) {
		ctx, stop := context.WithCancel(ctx)
		return mcp.Pipe(func(stdin io.Reader, stdout io.Writer) (int, error) {
			args := append([]string{"sh", "-c", `cd "$0" && exec "$@"`, command.Dir}, command.Argv...)
			return box.Run(ctx, sandbox.Command{Args: args, Stdin: stdin, Stdout: stdout, Stderr: stderr})
		}, stop), nil
	}, timeout)
	if err != nil && !errors.Is(err, context.Canceled) {
		err = hint.With(err, "in the sandbox it has only the project: add a program or folder with --with, a host with --allow, or a secret with --credential")
	}
	return listing, err
}

// removeConfigs takes the files out of a sandbox in which clients keep servers' secrets.
func (p *pinning) removeConfigs(ctx context.Context, box *sandbox.Sandbox) error {
	args := []string{"rm", "-f", "--"}
	for _, f := range p.checked.Facts {
		if f.Kind != fact.Server && (f.Kind != fact.Env || !strings.Contains(f.Value, redact.Mask)) {
			continue
		}
		if file, err := p.tree.Read(f.Path); err == nil && source.InProject(file.Real) && !slices.Contains(args, file.Real) {
			args = append(args, file.Real)
		}
	}
	var said tail
	status, err := box.Run(ctx, sandbox.Command{Args: args, Stdout: &said, Stderr: &said})
	if err == nil && status != 0 {
		err = hint.With(errors.New("cannot keep the clients' config out of the sandbox"), said.lines()...)
	}
	return err
}

// A tail keeps the end of a server's stderr.
type tail struct {
	mutex sync.Mutex
	data  []byte
}

func (t *tail) Write(p []byte) (int, error) {
	const kept = 4 << 10
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.data = append(t.data, p...)
	t.data = t.data[max(0, len(t.data)-kept):]
	return len(p), nil
}

func (t *tail) lines() (lines []string) {
	const shown = 12
	t.mutex.Lock()
	defer t.mutex.Unlock()
	for line := range strings.Lines(redact.Text(string(t.data))) {
		if line = strings.TrimSpace(line); line != "" {
			lines = append(lines, "its stderr: "+text.Clip(line, 200))
		}
	}
	return lines[max(0, len(lines)-shown):]
}
