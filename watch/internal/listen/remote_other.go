//go:build !linux

package listen

// Remote reports whether another machine may write to a folder. Only Linux is asked.
func Remote(string) bool { return false }
