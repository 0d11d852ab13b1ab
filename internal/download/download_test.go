package download

import (
	"context"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
)

// stalling answers with a body that never comes.
type stalling struct{}

func (stalling) RoundTrip(r *http.Request) (*http.Response, error) {
	body, feed := io.Pipe()
	context.AfterFunc(r.Context(), func() { feed.CloseWithError(context.Cause(r.Context())) })
	return &http.Response{StatusCode: http.StatusOK, Body: body}, nil
}

func TestASilentServerIsGivenUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		_, err := Job{To: io.Discard, Limit: 1 << 30}.Get(t.Context(), &http.Client{Transport: stalling{}}, "https://mirror.invalid")
		if err == nil || !strings.Contains(err.Error(), "sent nothing for 1m") {
			t.Errorf("got %v", err)
		}
	})
}

func TestCopyKeepsToItsLimit(t *testing.T) {
	for content, fits := range map[string]bool{"abc": true, "abcd": false} {
		if err := (Job{To: io.Discard, Limit: 3}).Copy(strings.NewReader(content), 0); (err == nil) != fits {
			t.Errorf("%s: got %v", content, err)
		}
	}
}
