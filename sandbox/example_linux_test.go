package sandbox_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/doorseal/doorseal/sandbox"
)

func Example() {
	ctx := context.Background()
	box, err := sandbox.Start(ctx, ".", sandbox.Options{Tier: "container"})
	if err != nil {
		log.Fatal(err)
	}
	defer box.Close()

	if err := box.CopyIn(ctx, "in/fruit", strings.NewReader("pear\napple\n")); err != nil {
		log.Fatal(err)
	}
	status, err := box.Exec(ctx, sandbox.Command{Args: []string{"sh", "-c", "whoami; sort in/fruit >sorted"}, Stdout: os.Stdout})
	fmt.Println(status, err)
	if err := box.CopyOut(ctx, "sorted", os.Stdout); err != nil {
		log.Fatal(err)
	}
	// Output:
	// sandbox
	// 0 <nil>
	// apple
	// pear
}
