package report

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/rogpeppe/go-internal/diff"

	"github.com/doorseal/doorseal/internal/redact"
	"github.com/doorseal/doorseal/internal/sandbox/change"
	"github.com/doorseal/doorseal/internal/sandbox/held"
	"github.com/doorseal/doorseal/internal/text"
)

// Held lists stored work.
func Held(w io.Writer, all []*held.Work) error {
	var out strings.Builder
	for _, work := range all {
		note := ""
		if !work.Finished {
			note = " (its run was killed, or is still going)"
		}
		fmt.Fprintf(&out, "%s  %s  %s by %s in %s%s\n", work.ID, work.Time.Local().Format(time.DateTime),
			changeCount(len(work.Items())), text.Visible(work.Program), text.Visible(string(work.Dir)), note)
	}
	if len(all) == 0 {
		out.WriteString("no work is held\n")
	}
	_, err := io.WriteString(w, out.String())
	return err
}

// HeldJSON is [Held] for programs.
func HeldJSON(w io.Writer, all []*held.Work) error {
	list := []map[string]any{}
	for _, work := range all {
		list = append(list, map[string]any{
			"id": work.ID, "dir": string(work.Dir), "program": work.Program, "time": work.Time, "finished": work.Finished, "changes": work.Items(),
		})
	}
	return json.NewEncoder(w).Encode(map[string]any{"schema": 1, "held": list})
}

// Work shows each change that is not applied with its verdict, and if verbose, how it differs from the project.
func Work(w io.Writer, work *held.Work, style Style) error {
	var out strings.Builder
	for _, item := range work.Items() {
		if item.Status == held.Applied {
			continue
		}
		out.WriteString(itemLine(item))
		if style.Verbose && item.Change != nil {
			out.WriteString(difference(work, item.Change))
		}
	}
	_, err := io.WriteString(w, out.String())
	return err
}

func itemLine(item held.Item) string {
	line := fmt.Sprintf("%-8s %-7s %s", item.Status, item.Action, item.Path)
	if item.Why != "" {
		line += ": " + item.Why
	}
	return text.Visible(line) + "\n"
}

func difference(work *held.Work, c *held.Change) string {
	if c.After.Kind == change.Link {
		return "    link to " + text.Visible(string(c.After.Target)) + "\n"
	}
	var out strings.Builder
	if c.After.Executable && !c.Before.Executable {
		out.WriteString("    it can now be run\n")
	}
	now, theirs, err := work.Versions(c)
	if err != nil || text.Binary(now) || text.Binary(theirs) {
		return out.String() + "    not shown, as it is large or not text: \"doorseal held cat\" writes it out\n"
	}
	const header = 3 // lines that only name the files
	lines := strings.Split(strings.TrimSuffix(string(diff.Diff("a", now, "b", theirs)), "\n"), "\n")
	for _, line := range lines[min(header, len(lines)):] {
		out.WriteString("    " + text.Visible(redact.Text(strings.ReplaceAll(line, "\t", "    "))) + "\n")
	}
	return out.String()
}

// WorkDone tells what became of a run's work. Kept says whether some of it is still stored.
func WorkDone(w io.Writer, work *held.Work, kept bool) error {
	const most = 20
	var out strings.Builder
	if n := work.Count(held.Applied); n > 0 {
		fmt.Fprintf(&out, "doorseal: applied %s\n", changeCount(n))
	}
	told := 0
	for _, item := range work.Items() {
		if item.Status == held.Ready || item.Status == held.Applied && item.Change != nil {
			continue
		}
		if told++; told <= most {
			out.WriteString("doorseal: " + itemLine(item))
		}
	}
	if kept {
		fmt.Fprintf(&out, "doorseal: %s not applied: see \"doorseal held show %[2]s\", then \"doorseal held apply %[2]s\"\n",
			changeCount(len(work.Items())-work.Count(held.Applied)), work.ID)
	}
	if len(work.Ignored) > 0 {
		fmt.Fprintf(&out, "doorseal: ignored files stayed inside (see --copy-out): %s\n", Names(work.Ignored))
	}
	_, err := io.WriteString(w, out.String())
	return err
}

// Names lists paths on one short line.
func Names(names []string) string { return text.Visible(text.Clip(strings.Join(names, ", "), 200)) }

func changeCount(n int) string { return fmt.Sprint(n, " ", plural(n, "change")) }
