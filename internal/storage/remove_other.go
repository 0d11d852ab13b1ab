//go:build !linux

package storage

import "os"

func removeUnused(path string) error { return os.RemoveAll(path) }
