package main

import (
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/doorseal/doorseal/internal/fact"
	"github.com/doorseal/doorseal/internal/gate"
	"github.com/doorseal/doorseal/internal/report"
)

func listCommand() *cobra.Command {
	var sources sourceFlags
	var output outputFlags
	cmd := &cobra.Command{
		Use:   "list [PATH…]",
		Short: "Show what runs, on which trigger, from which file",
		RunE: func(cmd *cobra.Command, paths []string) error {
			var facts []fact.Fact
			err := sources.each(paths, func(v view) error {
				if v.unread != nil {
					return v.unread
				}
				found, err := v.facts(output.format.value == "text")
				facts = append(facts, found...)
				return err
			})
			if err != nil {
				return err
			}
			return output.write(cmd, func(w io.Writer, style report.Style) error {
				if output.format.value == "json" {
					return report.FactsJSON(w, facts)
				}
				return report.Facts(w, facts, style)
			})
		},
	}
	sources.register(cmd)
	sources.git.register(cmd)
	output.register(cmd, "text", "json")
	return cmd
}

// facts returns the view's facts as "list" shows them. For people, the refs that hold a file follow its name.
func (v view) facts(forPeople bool) ([]fact.Fact, error) {
	listed := gate.List(v.Tree)
	facts := listed.Facts
	if v.base != nil {
		facts = gate.NewFacts(facts, gate.List(v.base).Facts)
	}
	v.rename(facts)
	for i := 0; v.refs != nil && i < len(facts); i++ {
		if facts[i].Set("refs", strings.Join(v.refs, " ")); forPeople {
			facts[i].Path += onRefs(v.refs)
		}
	}
	return facts, listed.Err
}
