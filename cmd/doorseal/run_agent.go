package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/doorseal/doorseal/internal/fact"
	"github.com/doorseal/doorseal/internal/gate"
	"github.com/doorseal/doorseal/internal/hint"
	"github.com/doorseal/doorseal/internal/report"
	"github.com/doorseal/doorseal/internal/sandbox"
	"github.com/doorseal/doorseal/internal/sandbox/agent"
	"github.com/doorseal/doorseal/internal/source"
	"github.com/doorseal/doorseal/internal/text"
)

// An outfit is what a command gets beyond the project: a network, and for a known agent its config and history.
type outfit struct {
	*network
	args    []string
	launch  *agent.Launch // nil unless the command is an agent
	history *agent.History
}

// outfit prepares for a project that has passed the gate. The result must be closed.
func (f *runFlags) outfit(cmd *cobra.Command, project string, args []string) (*outfit, error) {
	if err := f.network.addGrants(project); err != nil {
		return nil, err
	}
	network, err := f.network.parse()
	if err != nil {
		return nil, err
	}
	o := &outfit{network: network, args: args}
	if profile := agent.For(args[0]); profile != nil {
		home, err := source.OpenHome(os.Getenv)
		if err != nil {
			return nil, err
		}
		if o.launch, err = profile.Launch(home, project, args, o.credentials); err != nil {
			return nil, err
		}
		if err := f.admitConfig(cmd, home, profile.Name, o.launch.Sources); err != nil {
			return nil, err
		}
		if o.history, err = profile.History(project); err != nil {
			return nil, err
		}
		if o.args, o.credentials = o.launch.Args, o.launch.Credentials; len(o.credentials) == 0 {
			fmt.Fprintf(os.Stderr, "doorseal: found no API key or login that %s can use in a sandbox\n", profile.Name)
		}
	}
	if err := o.open(cmd.Context(), project); err != nil {
		o.close()
		return nil, err
	}
	return o, nil
}

// admitConfig gates an agent's user-level config, whose files had these digests when they were copied.
func (f *runFlags) admitConfig(cmd *cobra.Command, home *source.Tree, tool string, digests map[string]string) error {
	if len(digests) == 0 {
		return nil
	}
	result, err := gate.Check(cmd.Context(), home, f.policy.with(gate.Options{}))
	if err != nil {
		return err
	}
	f.pins = append(f.pins, result.Pins...)
	// The rest of the home stays outside, and so has no say. What is wrong with its seal does.
	ours := map[string]bool{}
	for i := range result.Facts {
		it := &result.Facts[i]
		ours[it.ID] = it.Tool == tool || it.Kind == fact.Seal
	}
	result.Findings = slices.DeleteFunc(result.Findings, func(f fact.Finding) bool { return !ours[f.Fact] && digests[f.Path] == "" })
	if result.Blocked() {
		return cmp.Or(report.Text(os.Stderr, result, report.Style{Color: wantsColor(os.Stderr)}), hint.With(
			fmt.Errorf("command not started: your own config for %s did not pass the check", tool),
			`see every finding with "doorseal check --home --verbose"`))
	}
	for _, file := range result.Files {
		if copied, ok := digests[file.Path]; ok && copied != file.SHA256 {
			return hint.With(fmt.Errorf("command not started: %s changed while it was checked", file.Path), "try again")
		}
	}
	return nil
}

// fit puts the outfit on a sandbox that has run nothing yet.
func (o *outfit) fit(box *sandbox.Sandbox) error {
	if err := o.attach(box); err != nil || o.launch == nil {
		return err
	}
	if err := box.Furnish(o.launch.Env, o.launch.Files()); err != nil {
		return err
	}
	// The last guest chose these, and must not be able to keep the next from starting.
	files, err := o.history.Load()
	if err = cmp.Or(err, box.Furnish(nil, files)); err != nil {
		fmt.Fprintln(os.Stderr, "doorseal: the agent's history was not restored:", text.Visible(err.Error()))
	}
	return nil
}

// keepHistory saves the agent's conversations. A failure is told, and does not fail the run.
func (o *outfit) keepHistory(box *sandbox.Sandbox) {
	if o.history == nil {
		return
	}
	saved := make(chan error, 1)
	go func() {
		archive, err := box.ReadHome(o.history.Patterns)
		if err == nil {
			err = errors.Join(o.history.Save(archive), archive.Close())
		}
		saved <- err
	}()
	var err error
	select {
	case err = <-saved:
	case <-time.After(time.Minute):
		err = errors.New("the sandbox did not send it")
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "doorseal: the agent's history was not saved:", text.Visible(err.Error()))
	}
}
