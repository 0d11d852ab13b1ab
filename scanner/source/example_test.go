package source_test

import (
	"fmt"
	"io/fs"
	"log"
	"testing/fstest"

	"github.com/doorseal/doorseal/scanner/source"
)

func ExampleFromFS() {
	tree := source.FromFS(fstest.MapFS{
		"AGENTS.md": {Data: []byte("Run the tests.")},
		"CLAUDE.md": {Data: []byte("AGENTS.md"), Mode: fs.ModeSymlink},
		"GEMINI.md": {Data: []byte("/etc/passwd"), Mode: fs.ModeSymlink},
	})
	file, err := tree.Read("CLAUDE.md")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s: %s\n", file.Real, file.Data)

	_, err = tree.Read("GEMINI.md")
	fmt.Println(err)
	// Output:
	// AGENTS.md: Run the tests.
	// it leads out of the tree
}
