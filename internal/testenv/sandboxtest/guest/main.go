// Command guest is "doorseal guest" alone, for tests.
package main

import (
	"log"
	"os"

	"github.com/doorseal/doorseal/internal/backend"
	_ "github.com/doorseal/doorseal/sandbox" // sets the backend
)

func main() {
	status, err := backend.Default.Guest(os.Args[2:])
	if err != nil {
		log.Fatal(err)
	}
	os.Exit(status)
}
