//go:build !linux

package agents

import "testing"

// Isolated skips the test, as only Linux has network namespaces.
func Isolated(t *testing.T) bool {
	t.Skip("real agents are only run in a network namespace")
	return false
}
