package scanner

import (
	"maps"
	"slices"

	"github.com/doorseal/doorseal/scanner/fact"
	"github.com/doorseal/doorseal/scanner/internal/adapter"
	"github.com/doorseal/doorseal/scanner/internal/flow"
)

// followHandovers finds a loader that is split in two: one command downloads or
// decodes a file, and another runs it. Drops holds what each entry leaves behind.
func (a *analyser) followHandovers(entries []*adapter.Entry, drops []map[string]flow.Value) {
	left := map[string]flow.Value{}
	for i, e := range entries {
		if e.Kind != fact.Instruction && e.Start != fact.Manual && e.Start != fact.CI {
			maps.Copy(left, drops[i])
		}
	}
	if len(left) == 0 {
		return
	}
	for i, e := range entries {
		for _, c := range slices.Clone(e.Capabilities) {
			file := flow.Absolute(c.Target)
			content, dropped := left[file]
			if _, own := drops[i][file]; c.Name != fact.RunsFile || c.Tentative || !dropped || own {
				continue
			}
			m := a.worldOf(e).NewMachine(e.Dir)
			a.prepare(m, e)
			m.Write(flow.Known(file), flow.Derived(content).Without(flow.Stored))
			m.RunFile(flow.Other, flow.Known(file), nil, flow.Value{})
			for _, act := range m.Capabilities() {
				if act.Name == fact.RunsFetched || act.Name == fact.RunsDecoded {
					act.Chain, act.Evidence = c.Chain, c.Evidence
					if c.Has(fact.Outside) {
						act.Traits = append(slices.Clip(act.Traits), fact.Outside)
					}
					e.Capabilities = append(e.Capabilities, act)
				}
			}
		}
	}
}
