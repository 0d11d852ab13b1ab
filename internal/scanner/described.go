package scanner

import (
	"cmp"
	"slices"

	"github.com/doorseal/doorseal/internal/fact"
	"github.com/doorseal/doorseal/internal/scanner/code"
	"github.com/doorseal/doorseal/internal/scanner/flow"
	"github.com/doorseal/doorseal/internal/scanner/prompt"
)

// describedOrders reads the tool descriptions in the code that a local server runs, since
// most clients cache none. Source holds other prose too, so only orders to steal are kept.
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
		for _, d := range code.Descriptions(script, cmp.Or(flow.Language(run.Attrs["language"]), flow.LanguageOf(script.Name))) {
			texts = append(texts, prompt.Text{Text: d.Text, Line: script.Lines().At(d.Offset), Field: "description"})
		}
		if len(texts) == 0 {
			continue
		}
		tool := fact.Fact{Kind: fact.Tool, Path: script.Name}
		prompt.Analyse(m.NewMachine("."), &tool, "", texts, &prompt.Tools{})
		for _, c := range tool.Capabilities {
			if script.Outside {
				c.Traits = append(slices.Clip(c.Traits), flow.Outside)
			}
			if c.Name == prompt.OrdersExfil && !c.Has(prompt.Quoted) {
				orders = append(orders, c)
			}
		}
	}
	return orders
}
