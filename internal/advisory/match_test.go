package advisory_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/doorseal/doorseal/internal/advisory"
	"github.com/doorseal/doorseal/internal/advisory/advisorytest"
	"github.com/doorseal/doorseal/internal/testenv"
)

type record = advisorytest.Record

func open(t testing.TB) *advisory.Index {
	t.Helper()
	index, err := advisory.Open()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(index.Close)
	return index
}

func save(t testing.TB, data []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "all.zip")
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func mustImport(t testing.TB, archives ...string) *advisory.Change {
	t.Helper()
	change, err := advisory.Import(nil, archives...)
	if err != nil {
		t.Fatal(err)
	}
	return change
}

// expect checks lines of "ECOSYSTEM NAME VERSION: ID SEVERITY [malware] [maybe] [>FIXED], …". A version of "-" is none.
func expect(t *testing.T, index *advisory.Index, table string) {
	t.Helper()
	for line := range strings.Lines(strings.TrimSpace(table)) {
		colon := strings.LastIndex(line, ":")
		query, want := strings.Fields(line[:colon]), strings.TrimSpace(line[colon+1:])
		matches, err := index.Match(query[0], query[1], strings.TrimPrefix(query[2], "-"))
		var got []string
		for _, m := range matches {
			words := fmt.Sprint(m.ID, " ", m.Severity)
			if m.Malicious {
				words += " malware"
			}
			if !m.Certain {
				words += " maybe"
			}
			got = append(got, strings.TrimSuffix(words+" >"+m.Fixed, " >"))
		}
		if err != nil || strings.Join(got, ", ") != want {
			t.Errorf("%s: got %q, %v; want %q", query, got, err, want)
		}
	}
}

func TestPublishedRecords(t *testing.T) {
	files, _ := filepath.Glob(filepath.Join(testenv.Shared(t, "indicators/osv"), "*.json"))
	var documents [][]byte
	for _, name := range files {
		data, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		documents = append(documents, data)
	}
	testenv.Home(t)
	mustImport(t, save(t, advisorytest.Archive(t, documents...)))
	expect(t, open(t), `
		npm @ctrl/tinycolor 4.1.0: MAL-2025-47141 critical malware maybe
		npm @ctrl/tinycolor 4.1.1: MAL-2025-47141 critical malware
		npm @ctrl/tinycolor 4.1.2: MAL-2025-47141 critical malware
		npm @ctrl/tinycolor 4.2.0: MAL-2025-47141 critical malware maybe
		npm @ctrl/tinycolor latest: MAL-2025-47141 critical malware maybe
		npm feishu-docx-mcp 0.3.2: MAL-2026-16032 critical malware
		npm feishu-docx-mcp 0.3.1: MAL-2026-16032 critical malware maybe
		npm claud-code -: MAL-2026-952 critical malware
		npm claud-code 9.9.9: MAL-2026-952 critical malware
		npm postmark-mcp 1.0.15:
		npm postmark-mcp 1.0.16: MAL-2025-47604 critical malware
		npm postmark-mcp 1.0.18: MAL-2025-47604 critical malware
		npm @squawk/mcp 0.10.1:
		VSCode CodeJoy.codejoy-vscode-extension 1.8.3: MAL-2025-191159 critical malware
		VSCode codejoy.codejoy-vscode-extension 1.8.2: MAL-2025-191159 critical malware maybe
		PyPI MCP_Server.Git 2025.9.24: GHSA-5cgr-j3jf-jw3v medium >2025.9.25
		PyPI mcp-server-git 2025.11.1:
		npm mcp-server-git 2025.9.24:
		npm @modelcontextprotocol/server-filesystem 0.6.2: GHSA-hc55-p739-j48w high >2025.7.1
		npm @modelcontextprotocol/server-filesystem 0.6.3:
		npm @modelcontextprotocol/server-filesystem 2025.3.28: GHSA-hc55-p739-j48w high >2025.7.1
		npm @modelcontextprotocol/server-filesystem 2025.7.1:
		npm @anthropic-ai/claude-code 2.0.0: GHSA-mmgp-wc2j-qcv7 high >2.1.53, GHSA-jh7p-qr78-84p7 medium >2.0.65`)
}

func TestMatch(t *testing.T) {
	advisorytest.Import(t,
		record{ID: "MAL-1", Ecosystem: "npm", Name: "hijacked", Introduced: "0", Versions: []string{"2.0.1"}},
		record{ID: "MAL-2", Ecosystem: "npm", Name: "squat", Introduced: "0"},
		record{ID: "MAL-3", Ecosystem: "npm", Name: "twice", Versions: []string{"1.0.1"}, Aliases: []string{"MAL-4"}},
		record{ID: "MAL-4", Ecosystem: "npm", Name: "twice", Introduced: "0"},
		record{ID: "MAL-5", Ecosystem: "PyPI", Name: "Py_Thing", Versions: []string{"1.2.0"}},
		record{ID: "MAL-6", Ecosystem: "Go", Name: "example.com/m", Versions: []string{"1.2.0"}},
		record{ID: "MAL-7", Ecosystem: "crates.io", Name: "a_b", Introduced: "0"},
		record{ID: "GHSA-1", Ecosystem: "npm", Name: "flawed", Introduced: "1.9.0", Fixed: "1.10.0", Severity: "LOW"},
		record{ID: "GHSA-2", Ecosystem: "PyPI", Name: "both", Fixed: "2.0", Severity: "LOW", Aliases: []string{"CVE-1"}},
		record{ID: "PYSEC-2", Ecosystem: "PyPI", Name: "both", Fixed: "2.0", Aliases: []string{"CVE-1"}},
		record{ID: "HSEC-1", Ecosystem: "Hackage", Name: "odd", Fixed: "1.0"},
	)
	expect(t, open(t), `
		npm hijacked 2.0.1: MAL-1 critical malware
		npm hijacked 2.0.0: MAL-1 critical malware maybe
		npm hijacked -: MAL-1 critical malware maybe
		npm squat latest: MAL-2 critical malware
		PyPI squat 1.0:
		npm twice 1.0.1: MAL-3 critical malware
		npm twice 1.0.0: MAL-4 critical malware maybe
		PyPI py.thing 1.2: MAL-5 critical malware
		PyPI py-thing 1.2.1:
		Go example.com/m v1.2.0: MAL-6 critical malware
		crates.io a-b 0.1.0: MAL-7 critical malware
		npm flawed 1.9.5: GHSA-1 low >1.10.0
		npm flawed 1.10.0-rc.1: GHSA-1 low >1.10.0
		npm flawed 1.10.0:
		npm flawed 1.8.0:
		npm flawed 1.9: GHSA-1 low maybe >1.10.0
		npm flawed 1.9.x: GHSA-1 low maybe >1.10.0
		npm flawed ^1.9.0: GHSA-1 low maybe >1.10.0
		PyPI both 2.0rc1: GHSA-2 low >2.0
		Hackage odd 0.x-y: HSEC-1 medium maybe
		Debian flawed 1.9.5:`)
}

func TestRecordsOfOtherShapes(t *testing.T) {
	const all = `"ranges": [{"type": "GIT", "events": [{"introduced": "0"}]}, {"type": "SEMVER", "events": [{"introduced": "0"}, {"fixed": "2.0.0"}]}]`
	var documents [][]byte
	for name, more := range map[string]string{
		"v2":      `"severity": [{"score": "AV:N/AC:M/Au:N/C:N/I:P/A:N"}]`,
		"v30":     `"severity": [{"score": "CVSS:3.0/AV:N/AC:H/PR:N/UI:R/S:U/C:L/I:N/A:N"}]`,
		"v31":     `"severity": [{"score": "CVSS:3.1/AV:N/AC:L/PR:N/UI:N/S:U/C:H/I:H/A:H"}]`,
		"v4":      `"severity": [{"score": "CVSS:4.0/AV:N/AC:L/AT:P/PR:N/UI:P/VC:H/VI:H/VA:H/SC:N/SI:N/SA:N"}]`,
		"odd":     `"severity": [{"score": "CVSS:4.0/"}], "database_specific": {"severity": [1], "cwe_ids": [{}]}`,
		"planted": `"database_specific": {"cwe_ids": ["CWE-506"]}`,
	} {
		documents = append(documents, fmt.Appendf(nil, `{"id": %q, %s, "affected": [{"package": {"ecosystem": "npm", "name": %[1]q}, %[3]s}]}`, name, more, all))
	}
	testenv.Home(t)
	mustImport(t, save(t, advisorytest.Archive(t, documents...)))
	expect(t, open(t), `
		npm v2 1.0.0: v2 medium >2.0.0
		npm v30 1.0.0: v30 low >2.0.0
		npm v31 1.0.0: v31 critical >2.0.0
		npm v4 1.0.0: v4 high >2.0.0
		npm v4 2.0.0:
		npm odd 1.0.0: odd medium >2.0.0
		npm planted 1.0.0: planted critical malware >2.0.0`)
}

func TestCompare(t *testing.T) {
	for _, c := range [][3]string{{"npm", "1.9.0", "1.10.0"}, {"PyPI", "2.0rc1", "2.0"}, {"Go", "v1.2.0", "1.3.0"}, {"VSCode:https://x.example", "1.9.0", "1.10.0"}} {
		if order, err := advisory.Compare(c[0], c[1], c[2]); order >= 0 || err != nil {
			t.Errorf("%s: got %d, %v", c, order, err)
		}
	}
	if _, err := advisory.Compare("none", "1", "2"); err == nil {
		t.Error("an unknown ecosystem has an order")
	}
}
