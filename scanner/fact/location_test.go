package fact

import (
	"encoding/json"
	"slices"
	"testing"
)

func TestAChainIsTextInJSON(t *testing.T) {
	chain := []Location{{"a.sh", 3}, {"C:/b:1.sh", 12}}
	data, err := json.Marshal(chain)
	if err != nil || string(data) != `["a.sh:3","C:/b:1.sh:12"]` {
		t.Fatalf("got %s, %v", data, err)
	}
	var back []Location
	if err := json.Unmarshal(data, &back); err != nil || !slices.Equal(back, chain) {
		t.Errorf("read back %v, %v", back, err)
	}
	for _, bad := range []string{`["a.sh"]`, `["3"]`, `["a:"]`} {
		if json.Unmarshal([]byte(bad), &back) == nil {
			t.Errorf("%s was read", bad)
		}
	}
}
