package indicator

import (
	"strings"
	"testing"
)

// A row that is out of order, or not in its canonical spelling, would never be found.
func TestEveryListedPackageIsFound(t *testing.T) {
	for _, row := range rows(packages) {
		ecosystem, version := strings.Replace(row[0], "Cargo", "crates.io", 1), strings.TrimPrefix(row[2], ">=")
		if m, ok := Package(ecosystem, row[1], version); !ok || !m.Alone {
			t.Errorf("%v is not found", row)
		}
		if m, ok := Package(ecosystem, row[1]+"-", version); ok && ecosystem != "PyPI" {
			t.Errorf("%s- passes for %s", row[1], m.Value)
		}
	}
}
