package restore

import (
	"bytes"
	"slices"

	"github.com/doorseal/doorseal/internal/gate"
	"github.com/doorseal/doorseal/scanner/source"
)

// An edit is a script with only its hostile parts taken out, where the rest of its change still blocks as drift.
//
// The plan is made as if that had gone too, so that no remedy turns on its drift, and the edits are put in last.
type edit struct {
	// real is where the script's name leads.
	real    string
	data    []byte
	attacks []trouble
}

// attacksIn returns the hostile troubles that point at a line of a file.
func attacksIn(name string, all []trouble) []trouble {
	return slices.DeleteFunc(slices.Clone(all), func(t trouble) bool { return !t.hostile() || t.lineIn(name) == 0 })
}

// noteEdit looks for someone's work in a script that is about to get the mended content. One that shows
// nothing hostile has no part to suspect more than another, and so goes back whole.
func (p *planner) noteEdit(name string, file *source.File, mended []byte) {
	attacks := attacksIn(name, troubles(p.After))
	if p.hostileOnly || p.options.Strict || len(attacks) == 0 || !newSubject(name, file.Data, attacks).isScript() {
		return
	}
	p.hostileOnly = true
	data := p.mended(name, file, nil)
	if p.hostileOnly = false; data != nil && !bytes.Equal(data, mended) {
		p.edits[name] = edit{file.Real, data, attacks}
		for _, t := range p.try(file, data) { // a script that it runs even so is no payload
			if t.isWholeScript() {
				delete(p.payloads, t.Path)
			}
		}
	}
}

const unsealedEdit = `the rest of its change shows nothing hostile, and is kept: review it with "doorseal seal", ` +
	`or take it back with "doorseal restore --strict"`

// keepEdits puts the edits in the plan, and judges what that leaves.
func (p *planner) keepEdits() (err error) {
	for name, edit := range p.edits {
		step := p.stepFor(edit.real)
		if step == nil || step.Action != PutBack {
			continue
		}
		step.Action, step.after, step.Findings = Cut, &source.File{Data: edit.data, Mode: step.after.Mode}, nil
		for _, t := range edit.attacks {
			step.Findings = append(step.Findings, t.Finding)
		}
		p.changes[p.tree.HostPath(edit.real)] = step.after
		p.Skipped[name] = unsealedEdit
	}
	if len(p.edits) > 0 {
		p.After, err = gate.Check(p.ctx, p.tree.With(p.changes), p.options)
	}
	return err
}
