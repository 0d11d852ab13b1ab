//go:build manual

package main

import (
	"os"

	"github.com/spf13/cobra/doc"
)

// With the tag "manual", the program only writes its man pages to the folder given. Their renderer stays out of a release.
func init() {
	root := rootCommand()
	root.DisableAutoGenTag = true
	os.Exit(exitStatus(doc.GenManTree(root, &doc.GenManHeader{Source: "doorseal", Manual: "doorseal manual"}, os.Args[1])))
}
