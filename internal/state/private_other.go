//go:build !unix

package state

import "io/fs"

// On Windows the cache and the temporary files are in the user's profile, and inherit its access rules.
func private(fs.FileInfo) bool { return true }
