package safefile

import (
	"os"
	"testing"
)

func TestSwapInStepsKeepsWhatItDisplaces(t *testing.T) {
	for _, old := range []string{"old", ""} {
		root, err := os.OpenRoot(t.TempDir())
		if err != nil {
			t.Fatal(err)
		}
		defer root.Close()
		if err = root.WriteFile("staged", []byte("new"), 0o600); err == nil && old != "" {
			err = root.WriteFile("name", []byte(old), 0o600)
		}
		if err == nil {
			err = swapInSteps(root, "staged", "name")
		}
		placed, _ := root.ReadFile("name")
		displaced, _ := root.ReadFile("staged")
		if err != nil || string(placed) != "new" || string(displaced) != old {
			t.Errorf("over %q: got %q and %q, %v", old, placed, displaced, err)
		}
	}
}
