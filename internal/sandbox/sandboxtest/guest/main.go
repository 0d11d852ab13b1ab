// Command guest is "doorseal guest" alone, for tests.
package main

import (
	"log"
	"os"

	"github.com/doorseal/doorseal/internal/sandbox"
)

func main() {
	if err := sandbox.Guest(os.Args[2]); err != nil {
		log.Fatal(err)
	}
}
