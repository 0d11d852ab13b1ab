package redact

import (
	"strings"
	"testing"
)

// FuzzText holds that no text around a token keeps it from being masked, and that text with no mask is unchanged.
func FuzzText(f *testing.F) {
	f.Add("curl -u a:bcdefgh -H 'Authorization: Bearer", "https://a:b@c.example --api-key=abcdef1")
	f.Add("mysql -pabc sk-aaaaaaaaaaaaaaaaaaaa", "-----BEGIN PRIVATE KEY-----")
	f.Fuzz(func(t *testing.T, before, after string) {
		const secret = "0123456789abcdefghijklmnopqrstuvwxyz"
		if got := Text(before + " ghp_" + secret + " " + after); strings.Contains(got, secret) && !strings.Contains(before+after, secret) {
			t.Errorf("got %q", got)
		}
		if got := Text(before); got != before && !strings.Contains(got, Mask) {
			t.Errorf("got %q", got)
		}
	})
}
