package scanner

import "github.com/doorseal/doorseal/scanner/internal/adapter"

// An account counts the steps of a file's entries. Only one whose turn it is may read it.
type account struct {
	// spent has a place for each entry, since a later one may end before an earlier one asks.
	spent []spending
	place map[*adapter.Entry]int
	// sum covers the entries before summed.
	sum, summed int
	// paid names the shared work that is in the sum, which counts once.
	paid map[string]bool
}

type spending struct {
	steps  int
	shared map[string]int
}

// before returns what the entries before one have spent.
func (a *account) before(e *adapter.Entry) int {
	for ; a.summed < a.place[e]; a.summed++ {
		a.sum += a.spent[a.summed].steps
		for work, steps := range a.spent[a.summed].shared {
			if a.paid[work] {
				a.sum -= steps
			}
			a.paid[work] = true
		}
	}
	return a.sum
}

// with adds an entry to an account, which may be nil.
func (a *account) with(e *adapter.Entry) *account {
	if a == nil {
		a = &account{place: map[*adapter.Entry]int{}, paid: map[string]bool{}}
	}
	a.place[e], a.spent = len(a.spent), append(a.spent, spending{})
	return a
}
