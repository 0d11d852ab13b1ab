package fact_test

import (
	"fmt"
	"log"

	"github.com/doorseal/doorseal/scanner/fact"
)

func ExampleSeverity_AtLeast() {
	failOn, err := fact.ParseSeverity("high")
	if err != nil {
		log.Fatal(err)
	}
	for _, f := range []fact.Finding{{Rule: "download-exec", Severity: fact.Critical}, {Rule: "mcp-unpinned", Severity: fact.Low}} {
		fmt.Println(f.Rule, "blocks:", f.Severity.AtLeast(failOn))
	}
	// Output:
	// download-exec blocks: true
	// mcp-unpinned blocks: false
}
