package scanner

import "github.com/doorseal/doorseal/scanner/internal/adapter"

// An account counts the steps of a file's entries. Only one whose turn it is may read it.
type account struct {
	// spent has a place for each entry, since a later one may end before an earlier one asks.
	spent []int
	place map[*adapter.Entry]int
	// sum covers the entries before summed.
	sum, summed int
}

// before returns what the entries before one have spent.
func (a *account) before(e *adapter.Entry) int {
	for ; a.summed < a.place[e]; a.summed++ {
		a.sum += a.spent[a.summed]
	}
	return a.sum
}

// with adds an entry to an account, which may be nil.
func (a *account) with(e *adapter.Entry) *account {
	if a == nil {
		a = &account{place: map[*adapter.Entry]int{}}
	}
	a.place[e], a.spent = len(a.spent), append(a.spent, 0)
	return a
}
