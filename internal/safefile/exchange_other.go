//go:build !linux && !darwin

package safefile

import (
	"errors"
	"os"
)

func swapOrPlace(*os.Root, string, string) error { return errors.ErrUnsupported }
