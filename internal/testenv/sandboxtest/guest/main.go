// Command guest is "doorseal guest" alone, for tests.
package main

import (
	"log"
	"os"

	"github.com/doorseal/doorseal/sandbox"
)

func main() {
	status, err := sandbox.Internal.Guest(os.Args[2:])
	if err != nil {
		log.Fatal(err)
	}
	os.Exit(status)
}
