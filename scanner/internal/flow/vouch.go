package flow

import (
	"slices"
	"strings"

	"github.com/doorseal/doorseal/scanner/fact"
)

// Vouch gives a trait to the running of what was last fetched from a URL.
func (m *Machine) Vouch(url string, trait fact.Trait) {
	if !slices.Contains(m.vouched[url], trait) {
		m.vouched[url] = append(m.vouched[url], trait)
	}
}

// Hash returns the hash of v, which tells only what it is the hash of.
func Hash(v Value) Value {
	hash := Derived()
	for _, url := range v.Details(Fetched) {
		hash = hash.Mixing(From(Hashed, url))
	}
	return hash
}

// noteChecksum looks at compared values for the hash of a download beside one that is spelled out.
func (m *Machine) noteChecksum(values []Value) {
	spelled := func(v Value) bool {
		word, _, _ := strings.Cut(strings.TrimSpace(m.Contents(v).Text), " ")
		return len(word) >= 64 && strings.Trim(word, "0123456789abcdefABCDEF") == ""
	}
	if urls := Derived(values...).Details(Hashed); len(urls) == 1 && slices.ContainsFunc(values, spelled) {
		m.Vouch(urls[0], fact.Checksummed)
	}
}
