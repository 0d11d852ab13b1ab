package scanner

import (
	"cmp"
	"slices"
	"strings"

	"github.com/doorseal/doorseal/internal/fact"
	"github.com/doorseal/doorseal/internal/scanner/adapter"
	"github.com/doorseal/doorseal/internal/scanner/code"
	"github.com/doorseal/doorseal/internal/scanner/flow"
	"github.com/doorseal/doorseal/internal/scanner/prompt"
)

// describedOrders reads the tool descriptions in the code that a local server runs, since
// most clients cache none.
func describedOrders(m *flow.Machine) []fact.Capability {
	var orders []fact.Capability
	for _, run := range m.Capabilities() {
		if run.Name != flow.RunsFile || run.Has(flow.Missing) {
			continue
		}
		script, err := m.Load(run.Target)
		if err != nil {
			continue
		}
		var texts []prompt.Text
		for _, d := range code.Descriptions(m, script, cmp.Or(flow.Language(run.Attrs["language"]), flow.LanguageOf(script.Name))) {
			texts = append(texts, prompt.Text{Text: d.Text, Line: script.Lines().At(d.Offset), Field: "description"})
		}
		for _, c := range thefts(m, script.Name, fact.Tool, texts) {
			if script.Outside {
				c.Traits = append(slices.Clip(c.Traits), flow.Outside)
			}
			orders = append(orders, c)
		}
	}
	return orders
}

// printedOrders reads what a hook prints at the start of a session or a turn, which joins the model's context.
func printedOrders(m *flow.Machine, e *adapter.Entry, stdout flow.Value) []fact.Capability {
	if !e.Has(fact.Hook) || !e.Has(fact.Startup) && !strings.Contains(e.Trigger, "Prompt") {
		return nil
	}
	if stdout = m.Contents(stdout); stdout.IsUnknown() {
		return nil
	}
	orders := thefts(m, e.Path, fact.Instruction, []prompt.Text{{Text: flow.Display(stdout.Text), Line: e.Line, Field: "output"}})
	for i := range orders {
		orders[i].Evidence = "" // the text may come from outside the scanned root
	}
	return orders
}

// thefts returns the orders to steal in texts that a program shows to a model. Programs hold other prose too, so nothing less counts.
func thefts(m *flow.Machine, path string, kind fact.Kind, texts []prompt.Text) []fact.Capability {
	if len(texts) == 0 {
		return nil
	}
	shown := fact.Fact{Kind: kind, Path: path}
	prompt.Analyse(m.Another("."), &shown, "", texts, &prompt.Tools{})
	return slices.DeleteFunc(shown.Capabilities, func(c fact.Capability) bool { return c.Name != prompt.OrdersExfil || c.Has(prompt.Quoted) })
}
