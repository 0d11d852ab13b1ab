package report

import (
	"fmt"
	"time"

	"github.com/doorseal/doorseal/internal/advisory"
	"github.com/doorseal/doorseal/internal/gate"
)

type advisoriesJSON struct {
	AsOf time.Time `json:"as_of"`
	Old  bool      `json:"old"`
}

func describeAdvisories(result *gate.Result) *advisoriesJSON {
	if result.AdvisoriesAsOf.IsZero() {
		return nil
	}
	return &advisoriesJSON{result.AdvisoriesAsOf, advisory.Old(result.AdvisoriesAsOf)}
}

// oldAdvisories is empty unless the imported data is old.
func oldAdvisories(result *gate.Result) string {
	if !advisory.Old(result.AdvisoriesAsOf) {
		return ""
	}
	return fmt.Sprintf("the advisories are %d days old (renew them with doorseal db update)", advisory.Days(result.AdvisoriesAsOf))
}
