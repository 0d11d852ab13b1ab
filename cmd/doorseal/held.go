package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/spf13/cobra"

	"github.com/doorseal/doorseal/internal/hint"
	"github.com/doorseal/doorseal/internal/report"
	"github.com/doorseal/doorseal/internal/sandbox/change"
	"github.com/doorseal/doorseal/internal/sandbox/held"
)

func heldCommand() *cobra.Command {
	var output outputFlags
	cmd := &cobra.Command{
		Use:   "held",
		Short: "List the work from sandboxes that has not been applied",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			ids, unread := held.IDs()
			all := []*held.Work{}
			for _, id := range ids {
				work, err := held.Open(id)
				if unread = cmp.Or(unread, err); err == nil {
					work.Close()
					all = append(all, work)
				}
			}
			slices.SortFunc(all, func(a, b *held.Work) int { return a.Time.Compare(b.Time) })
			return cmp.Or(output.write(cmd, func(w io.Writer, _ report.Style) error {
				if output.format.value == "json" {
					return report.HeldJSON(w, all)
				}
				return report.Held(w, all)
			}), unread)
		},
	}
	output.register(cmd, "text", "json")
	cmd.AddCommand(heldShowCommand(), heldApplyCommand(), heldCatCommand(), heldDiscardCommand())
	return cmd
}

// withWork opens the work that the first argument names.
func withWork(do func(cmd *cobra.Command, work *held.Work, rest []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		work, err := held.Open(args[0])
		if err != nil {
			return err
		}
		defer work.Close()
		return do(cmd, work, args[1:])
	}
}

func heldShowCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "show ID",
		Short: "Show why each change is held, and how it differs from the project",
		Args:  cobra.ExactArgs(1),
		RunE: withWork(func(_ *cobra.Command, work *held.Work, _ []string) error {
			return report.Work(os.Stdout, work, report.Style{Color: wantsColor(os.Stdout), Verbose: true})
		}),
	}
}

func heldApplyCommand() *cobra.Command {
	var yes bool
	var policy policyFlags
	cmd := &cobra.Command{
		Use:   "apply ID [PATTERN…]",
		Short: "Review held work, or the paths of it that fit, and apply it",
		Long: `Review held work, or the paths of it that fit, and apply it.

What is blocked, refused or in conflict stays held, and the exit status is then 1.`,
		Args: cobra.MinimumNArgs(1),
		RunE: withWork(func(cmd *cobra.Command, work *held.Work, only []string) error {
			choice := held.Choice{Approved: true, Only: only}
			if len(only) > 0 && !slices.ContainsFunc(work.Changes, func(c *held.Change) bool { return choice.Only.Cover(string(c.Path)) }) {
				return fmt.Errorf("no held change fits %s", strings.Join(only, " or "))
			}
			if err := work.Plan(cmd.Context(), gateFor(&policy), choice); err != nil {
				return err
			}
			if err := report.Work(os.Stdout, work, report.Style{Color: wantsColor(os.Stdout), Verbose: true}); err != nil {
				return err
			}
			if work.Count(held.Ready) > 0 && !yes {
				if err := confirm("held", "Apply the changes that are ready?", "nothing applied", "changes"); err != nil {
					return err
				}
			}
			if err := work.Land(cmd.Context(), gateFor(&policy), choice); err != nil {
				return err
			}
			kept, err := work.Save()
			if err := cmp.Or(err, report.WorkDone(os.Stderr, work, kept)); err != nil {
				return err
			}
			if work.Count(held.Blocked)+work.Count(held.Refused)+work.Count(held.Conflict) > 0 {
				return &exitError{status: exitBlocked}
			}
			return nil
		}),
	}
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "do not ask")
	policy.register(cmd)
	return cmd
}

func heldCatCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "cat ID PATH",
		Short:   "Write out a held file as the sandbox left it",
		Example: "  doorseal held cat 3fa81c07 src/main.go > /tmp/theirs.go",
		Args:    cobra.ExactArgs(2),
		RunE: withWork(func(_ *cobra.Command, work *held.Work, names []string) error {
			i := slices.IndexFunc(work.Changes, func(c *held.Change) bool { return string(c.Path) == names[0] && c.Content != "" })
			if i < 0 {
				return fmt.Errorf("%s holds no file %s", work.ID, names[0])
			}
			if isTerminal(os.Stdout) {
				return hint.With(errors.New("a held file could take over a terminal"), `send it to a file, or read it with "doorseal held show"`)
			}
			content, err := work.Content(work.Changes[i])
			if err != nil {
				return err
			}
			defer content.Close()
			_, err = io.Copy(os.Stdout, content)
			return err
		}),
	}
}

func heldDiscardCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "discard ID",
		Short: "Delete held work for good",
		Args:  cobra.ExactArgs(1),
		RunE:  withWork(func(_ *cobra.Command, work *held.Work, _ []string) error { return work.Discard() }),
	}
}

// patterns are a flag that may be given many times.
type patterns struct{ change.Patterns }

func (p *patterns) String() string { return strings.Join(p.Patterns, ",") }
func (p *patterns) Type() string   { return "string" }

func (p *patterns) Set(value string) error {
	if value == "" || !doublestar.ValidatePattern(value) {
		return errors.New("use a pattern as in .gitignore, such as dist or *.log")
	}
	p.Patterns = append(p.Patterns, value)
	return nil
}
