//go:build !unix

package safefile

import "io/fs"

// OwnerOf returns nil, as a new file here takes its rights from its folder.
func OwnerOf(fs.FileInfo) *Owner { return nil }

// Forbidden returns false, as only a write tells here.
func Forbidden(string) bool { return false }
