// Library shows doorseal's Go packages at work: it scans a project, judges it, holds it to its seal,
// and then watches it until it is interrupted.
//
//	go run ./examples/library PROJECT "$(doorseal key export --fingerprint)"
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/signal"
	"slices"

	"github.com/doorseal/doorseal/attest"
	"github.com/doorseal/doorseal/rules"
	"github.com/doorseal/doorseal/scanner/fact"
	"github.com/doorseal/doorseal/scanner/source"
	"github.com/doorseal/doorseal/watch"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 3 {
		log.Fatal("usage: library PROJECT FINGERPRINT")
	}
	dir, signers := os.Args[1], []attest.TrustedSigner{{Key: os.Args[2]}}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()

	if err := check(ctx, dir, signers); err != nil {
		log.Fatal(err)
	}
	err := watch.Run(ctx, []string{dir}, watch.Options{Signers: signers}, func(event watch.Event) {
		if event.Kind == watch.Finding {
			show(*event.Finding)
		} else {
			fmt.Printf("%s %q\n", event.Kind, event.Message)
		}
	})
	if err != nil {
		log.Fatal(err)
	}
}

// check shows what is hostile in a project, and what is not as one of the signers sealed it.
func check(ctx context.Context, dir string, signers []attest.TrustedSigner) error {
	tree, err := source.Open(dir)
	if err != nil {
		return err
	}
	seal, err := attest.Verify(tree.Project, attest.Policy{Signers: signers})
	if err != nil {
		return err
	}
	fmt.Println("sealed by", seal.Signer)

	content, err := attest.Scan(tree, seal.Lock)
	if err != nil {
		return err
	}
	drift := attest.Diff(seal.Lock, content)
	findings, err := rules.Builtin().Judge(ctx, slices.Concat(content.Facts, drift))
	for _, finding := range findings {
		show(finding)
	}
	return err
}

// show quotes what comes from the project, as that may be hostile text.
func show(f fact.Finding) { fmt.Printf("%s %s in %q: %q\n", f.Severity, f.Rule, f.Path, f.Message) }
