package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/doorseal/doorseal/internal/advisory"
	"github.com/doorseal/doorseal/internal/hint"
	"github.com/doorseal/doorseal/internal/report"
)

func dbCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "db",
		Short: "Keep OSV's advisories on malicious and vulnerable packages, for use offline",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(dbUpdateCommand(), dbImportCommand(), dbStatusCommand())
	return cmd
}

func dbUpdateCommand() *cobra.Command {
	var mirror string
	cmd := &cobra.Command{
		Use:       "update [ECOSYSTEM…]",
		Short:     "Download the advisories: by default for npm, PyPI, Go, crates.io, VSCode and whatever else you have",
		ValidArgs: advisory.Known(),
		RunE: func(cmd *cobra.Command, names []string) error {
			origin, err := url.Parse(cmp.Or(mirror, os.Getenv("DOORSEAL_OSV_MIRROR"), advisory.Origin))
			if err != nil || origin.Host == "" || origin.Scheme != "https" && origin.Scheme != "http" {
				return errors.New("the mirror must be an https:// or http:// address")
			}
			ecosystems, err := ecosystemsToUpdate(names)
			if err != nil {
				return err
			}
			change, err := advisory.Update(cmd.Context(), cmd.ErrOrStderr(), http.DefaultClient, origin, ecosystems)
			return tellChange(cmd, change, err)
		},
	}
	cmd.Flags().StringVar(&mirror, "mirror", "", "download `URL`/ECOSYSTEM/all.zip (default $DOORSEAL_OSV_MIRROR, else OSV's own)")
	return cmd
}

func ecosystemsToUpdate(names []string) ([]string, error) {
	known := advisory.Known()
	if len(names) == 0 {
		names = []string{"npm", "PyPI", "Go", "crates.io", "VSCode"}
		if index, err := advisory.Open(); err == nil { // else the update tells
			defer index.Close()
			for _, e := range index.Ecosystems() {
				if !e.AsOf.IsZero() && slices.Contains(known, e.Name) {
					names = append(names, e.Name)
				}
			}
		}
	}
	var ecosystems []string
	for _, name := range names {
		i := slices.IndexFunc(known, func(k string) bool { return strings.EqualFold(k, name) })
		if i < 0 {
			return nil, hint.With(fmt.Errorf("unknown ecosystem %q", name), "use one of "+strings.Join(known, ", "))
		}
		if !slices.Contains(ecosystems, known[i]) {
			ecosystems = append(ecosystems, known[i])
		}
	}
	return ecosystems, nil
}

func dbImportCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "import ZIP…",
		Short: "Take OSV's archives from disk, in place of the data for their ecosystems",
		Args:  cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, archives []string) error {
			change, err := advisory.Import(cmd.ErrOrStderr(), archives...)
			return tellChange(cmd, change, err)
		},
	}
}

func tellChange(cmd *cobra.Command, change *advisory.Change, err error) error {
	if err != nil {
		return hint.With(err, "the advisories are as they were")
	}
	if change.Damaged {
		fmt.Fprintln(cmd.ErrOrStderr(), "doorseal: note: the old data was damaged, so none of it was kept")
	}
	return writeEcosystems(cmd.OutOrStdout(), change.After, func(name string) string {
		i := slices.IndexFunc(change.Before, func(e advisory.Ecosystem) bool { return e.Name == name })
		switch {
		case i < 0:
			return "new"
		case slices.Contains(change.Replaced, name):
			return fmt.Sprintf("replaces %d", change.Before[i].Advisories)
		}
		return "kept"
	})
}

func dbStatusCommand() *cobra.Command {
	var output outputFlags
	cmd := &cobra.Command{
		Use:   "status",
		Short: "Check the advisories, and show their number and age",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			index, err := advisory.Open()
			if err != nil {
				return err
			}
			defer index.Close()
			if err := index.Verify(); err != nil {
				return err
			}
			return output.write(cmd, func(w io.Writer, _ report.Style) error {
				if output.format.value == "json" {
					return writeStatusJSON(w, index)
				}
				if index.Digest() == "" {
					_, err := fmt.Fprintln(w, `no advisories, so only the built-in list of known campaigns is used; get them with "doorseal db update"`)
					return err
				}
				return writeEcosystems(w, index.Ecosystems(), func(string) string { return "" })
			})
		},
	}
	output.register(cmd, "text", "json")
	return cmd
}

// advisoriesAsOf is zero without data, and with data that cannot be read, which is the gate's to tell.
func advisoriesAsOf() time.Time {
	index, err := advisory.Open()
	if err != nil {
		return time.Time{}
	}
	defer index.Close()
	return index.AsOf()
}

func writeStatusJSON(w io.Writer, index *advisory.Index) error {
	status := map[string]any{"schema": 1, "ecosystems": append([]advisory.Ecosystem{}, index.Ecosystems()...), "old": advisory.Old(index.AsOf())}
	advisories := 0
	for _, e := range index.Ecosystems() {
		advisories += e.Advisories
	}
	if status["advisories"] = advisories; index.Digest() != "" {
		status["digest"], status["as_of"], status["age_days"] = index.Digest(), index.AsOf(), advisory.Days(index.AsOf())
	}
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(status)
}

func writeEcosystems(w io.Writer, ecosystems []advisory.Ecosystem, remark func(name string) string) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "ECOSYSTEM\tADVISORIES\tMALICIOUS\tAS OF\tAGE")
	old := false
	for _, e := range ecosystems {
		age := "-\tonly those shared with other ecosystems"
		if days := advisory.Days(e.AsOf); days == 1 {
			age = e.AsOf.Format(time.DateOnly) + "\t1 day"
		} else if !e.AsOf.IsZero() {
			age = fmt.Sprintf("%s\t%d days", e.AsOf.Format(time.DateOnly), days)
		}
		fmt.Fprintln(table, strings.TrimSpace(fmt.Sprintf("%s\t%d\t%d\t%s\t%s", e.Name, e.Advisories, e.Malicious, age, remark(e.Name))))
		old = old || advisory.Old(e.AsOf)
	}
	if old {
		fmt.Fprintln(table, "\nold data misses what was found since; renew it with \"doorseal db update\"")
	}
	return table.Flush()
}
