//go:build !linux

package writer

// A Tracker knows no writers on this system.
type Tracker struct{}

// Start returns a tracker.
func Start() *Tracker { return &Tracker{} }

// Cover does nothing.
func (*Tracker) Cover(string) {}

// Of returns nil.
func (*Tracker) Of(string) *Process { return nil }

// Stop does nothing.
func (*Tracker) Stop() {}
