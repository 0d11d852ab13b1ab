package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/doorseal/doorseal/internal/attest"
	"github.com/doorseal/doorseal/internal/fact"
	"github.com/doorseal/doorseal/internal/gate"
	"github.com/doorseal/doorseal/internal/hint"
	"github.com/doorseal/doorseal/internal/mcp/pin"
	"github.com/doorseal/doorseal/internal/report"
	"github.com/doorseal/doorseal/internal/sandbox"
	"github.com/doorseal/doorseal/internal/sandbox/workspace"
	"github.com/doorseal/doorseal/internal/source"
	"github.com/doorseal/doorseal/internal/text"
)

type pinFlags struct {
	machineFlags
	network                              networkFlags
	policy                               policyFlags
	tools                                []string
	timeout                              time.Duration
	home, noSandbox, forget, keepBlocked bool
}

func mcpPinCommand() *cobra.Command {
	var f pinFlags
	cmd := &cobra.Command{
		Use:   "pin [NAME…]",
		Short: "Start this project's servers in a sandbox, and record what they offer for the next seal",
		Long: `Check this project, start each of its MCP servers in a sandbox, and read and scan its instructions,
tools and prompts. The next "doorseal seal" shows them and puts them in the lock.`,
		Example: "  doorseal mcp pin && doorseal seal\n  doorseal mcp pin --tier container --with python3 notes",
		RunE: func(cmd *cobra.Command, names []string) error {
			if err := f.validate(cmd); err != nil {
				return err
			}
			ctx, stop := interruptible(cmd.Context())
			defer stop()
			err := f.run(ctx, names)
			if interrupted, ok := errors.AsType[sandbox.Interrupted](context.Cause(ctx)); ok {
				return &exitError{status: 128 + int(interrupted)}
			}
			return err
		},
	}
	f.register(cmd)
	f.network.register(cmd)
	f.policy.register(cmd)
	flags := cmd.Flags()
	flags.Lookup("publish").Hidden = true
	flags.BoolVar(&f.home, "home", false, "pin the servers of this user's own config, and not the project's")
	flags.BoolVar(&f.noSandbox, "no-sandbox", false, "start the servers on this machine, with your environment")
	flags.StringArrayVar(&f.tools, "with", nil, "add a `TOOL` of the host with its toolchain, or a folder")
	flags.DurationVar(&f.timeout, "timeout", 0, "how long a server has to start and answer (default 30s, or 3m for one that is fetched first)")
	flags.BoolVar(&f.keepBlocked, "keep-blocked", false, `record definitions that have a blocking finding, for "seal --accept"`)
	flags.BoolVar(&f.forget, "forget", false, "start nothing, and have the next seal end the pins")
	cmd.MarkFlagsMutuallyExclusive("no-sandbox", "tier")
	return cmd
}

func (f *pinFlags) validate(cmd *cobra.Command) error {
	if err := f.settle(cmd); err != nil || f.forget {
		return err
	}
	if f.noSandbox {
		f.tier.value = sandbox.None
	}
	if f.timeout < 0 {
		return errors.New("--timeout must be positive")
	}
	return cmp.Or(f.checkAllowed(), f.network.validate(f.tier.value))
}

// A pinning is one run of "mcp pin", on a tree that has passed the gate.
type pinning struct {
	*pinFlags
	tree    *source.Tree
	checked *gate.Result
	// snapshot is nil unless a server is to start in a sandbox.
	snapshot *workspace.Snapshot
	// waiting is set once the next seal has something to do.
	waiting bool
}

func (f *pinFlags) run(ctx context.Context, names []string) error {
	p := &pinning{pinFlags: f}
	servers, err := p.check(ctx, names, nil)
	if err != nil {
		return err
	}
	if !f.forget && f.tier.value != sandbox.None && slices.ContainsFunc(servers, func(s fact.Fact) bool { return s.Launch.URL == "" }) {
		if p.snapshot, err = p.takeSnapshot(ctx); err != nil {
			return err
		}
		defer p.snapshot.Close()
		if !f.home { // what starts is the snapshot, so that is what must pass
			if servers, err = p.check(ctx, names, p.snapshot); err != nil {
				return err
			}
		}
		f.network.sealedGrants = p.checked.Config.Sandbox
		if err := f.network.addGrants(p.tree.Dir); err != nil {
			return err
		}
	}
	return p.pinAll(ctx, servers)
}

// check gates the tree, as the snapshot has it if there is one, and returns the named servers.
func (p *pinning) check(ctx context.Context, names []string, snapshot *workspace.Snapshot) ([]fact.Fact, error) {
	targets, err := (&sourceFlags{home: p.home}).open(nil)
	if err != nil {
		return nil, err
	}
	if p.tree = targets[0].Tree; snapshot != nil {
		p.tree.Project = snapshot.Whole
	}
	if p.checked, err = gate.Check(ctx, p.tree, p.policy.with(gate.Options{})); err != nil {
		return nil, err
	}
	// A new pin is what settles these.
	p.checked.Findings = slices.DeleteFunc(p.checked.Findings, func(f fact.Finding) bool { return f.Rule == "tool-off-pin" })
	if p.checked.Blocked() && !p.forget {
		return nil, cmp.Or[error](report.Text(os.Stdout, p.checked, report.Style{Color: wantsColor(os.Stdout)}), &exitError{exitBlocked, hint.With(
			errors.New("no server was started: the config did not pass the check"),
			fmt.Sprintf("fix what blocks; a change of your own is approved with %q", p.command("seal")))})
	}
	return named(p.checked.Servers(), names)
}

func named(servers []fact.Fact, names []string) ([]fact.Fact, error) {
	var known []string
	for _, server := range servers {
		if !slices.Contains(known, server.Name) {
			known = append(known, server.Name)
		}
	}
	for _, name := range names {
		if !slices.Contains(known, name) {
			return nil, hint.With(fmt.Errorf("there is no MCP server %q", name),
				"the servers here: "+cmp.Or(strings.Join(known, ", "), "none"), "--home reads your own config")
		}
	}
	return slices.DeleteFunc(servers, func(s fact.Fact) bool { return len(names) > 0 && !slices.Contains(names, s.Name) }), nil
}

// takeSnapshot copies the project. The home's servers get an empty folder.
func (p *pinning) takeSnapshot(ctx context.Context) (*workspace.Snapshot, error) {
	if !p.home {
		return sandbox.Snapshot(ctx, p.tree.Dir)
	}
	dir, err := os.MkdirTemp("", "doorseal-pin-")
	if err != nil {
		return nil, err
	}
	defer os.Remove(dir)
	empty, err := source.Open(dir)
	if err != nil {
		return nil, err
	}
	return sandbox.Snapshot(ctx, empty.Dir)
}

func (p *pinning) command(name string) string {
	if p.home {
		name += " --home"
	}
	return "doorseal " + name
}

// pinAll goes on after a server that fails, and returns the gravest status.
func (p *pinning) pinAll(ctx context.Context, servers []fact.Fact) error {
	if len(servers) == 0 {
		fmt.Println("there is no MCP server to pin")
	}
	status, listings := 0, map[string]*pin.Listing{}
	for _, server := range servers {
		var err error
		// Clients often have the same entry.
		if same := server.Dir + server.Launch.Digest; p.forget {
			err = p.stage(&server, nil, p.sealedPin(&server) != nil, "forgotten")
		} else if listings[same], err = p.list(ctx, &server, listings[same]); err == nil {
			err = p.pin(ctx, &server, listings[same])
		}
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if err != nil {
			status = max(status, exitStatus(fmt.Errorf("MCP server %s, in %s, is not pinned: %w", server.Name, server.Path, err)))
		}
	}
	if p.waiting {
		fmt.Printf("review and approve this with %q\n", p.command("seal"))
	}
	return &exitError{status: status}
}

func (p *pinning) sealedPin(server *fact.Fact) *pin.Pin {
	if at := slices.IndexFunc(p.checked.Pins, func(old pin.Pin) bool { return old.IsFor(server) }); at >= 0 {
		return &p.checked.Pins[at]
	}
	return nil
}

// pin judges what a server offers, and stages it.
func (p *pinning) pin(ctx context.Context, server *fact.Fact, listing *pin.Listing) error {
	fresh, facts, err := gate.Listed(server, listing)
	if err != nil {
		return err
	}
	count := map[pin.Kind]int{}
	for _, d := range fresh.Definitions {
		count[d.Kind]++
	}
	said := fmt.Sprintf("%s, %s", counted(count[pin.Tool], "tool"), counted(count[pin.Prompt], "prompt"))
	if count[pin.Instructions] > 0 {
		said += ", instructions"
	}
	if old := p.sealedPin(server); old != nil {
		differences := pin.Compare(old.Definitions, fresh.Definitions)
		if len(differences) == 0 {
			return p.stage(server, nil, false, said+", as sealed")
		}
		for _, difference := range differences {
			said += "\n  " + text.Visible(difference.String())
		}
	}

	judged, err := gate.Facts(ctx, facts, p.policy.with(gate.Options{FailOn: p.checked.FailOn}))
	if err != nil {
		return err
	}
	if len(judged.Findings) > 0 {
		if err := report.Text(os.Stdout, judged, report.Style{Color: wantsColor(os.Stdout)}); err != nil {
			return err
		}
	}
	if judged.Blocked() && !p.keepBlocked {
		return cmp.Or[error](attest.Stage(p.tree, server), &exitError{exitBlocked, hint.With(errors.New("its definitions have a blocking finding"),
			`remove the server; or if the finding is harmless, pin with --keep-blocked, and accept it with "doorseal seal --accept"`)})
	}
	return p.stage(server, listing, true, said)
}

// stage leaves a listing, or with none the end of a pin, for the next seal. Where that is no change it leaves nothing.
func (p *pinning) stage(server *fact.Fact, listing *pin.Listing, changed bool, said string) error {
	var staged []attest.Staged
	if changed {
		staged = append(staged, attest.Staged{Path: server.Path, Server: server.Name, Launch: server.Launch.Digest, Listing: listing})
	}
	if err := attest.Stage(p.tree, server, staged...); err != nil {
		return err
	}
	p.waiting = p.waiting || changed
	_, err := fmt.Printf("%s (%s): %s\n", text.Visible(server.Name), text.Visible(server.Path), said)
	return err
}

func counted(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}
