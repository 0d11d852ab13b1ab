package report

import (
	"encoding/json"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/owenrumney/go-sarif/v3/pkg/report/v210/sarif"
	"github.com/xeipuuv/gojsonschema"

	"github.com/doorseal/doorseal/internal/gate"
	"github.com/doorseal/doorseal/scanner/fact"
)

// oasisSchema takes the schema from go-sarif's source. Its own Validate would see only the fields that it knows.
func oasisSchema(t *testing.T) *gojsonschema.Schema {
	t.Helper()
	dir, err := exec.Command("go", "list", "-f", "{{.Dir}}", "github.com/owenrumney/go-sarif/v3/pkg/report/v210/sarif").Output()
	if err != nil {
		t.Fatal(err)
	}
	source, err := os.ReadFile(filepath.Join(strings.TrimSpace(string(dir)), "schema.go"))
	if err != nil {
		t.Fatal(err)
	}
	literal := string(source[strings.IndexByte(string(source), '`')+1 : strings.LastIndexByte(string(source), '`')])
	schema, err := gojsonschema.NewSchema(gojsonschema.NewStringLoader(literal))
	if err != nil {
		t.Fatal(err)
	}
	return schema
}

func sarifRun(t *testing.T, result *gate.Result) *sarif.Run {
	t.Helper()
	var log sarif.Report
	if err := json.Unmarshal([]byte(render(t, "sarif", result)), &log); err != nil {
		t.Fatal(err)
	}
	return log.Runs[0]
}

func TestSARIFFitsItsSchema(t *testing.T) {
	schema, elsewhere := oasisSchema(t), crowded(4, 1)
	for i, path := range []string{"~/.claude/a b.json", "/etc/a#b", "C:/a", "~"} {
		elsewhere.Findings[i].Path = path
	}
	for _, result := range []*gate.Result{{}, hostileResult(hostile), elsewhere} {
		log := render(t, "sarif", result)
		if outcome, err := schema.Validate(gojsonschema.NewStringLoader(log)); err != nil || !outcome.Valid() {
			t.Errorf("%v, %v", outcome, err)
		}
		if outcome, _ := schema.Validate(gojsonschema.NewStringLoader(strings.Replace(log, `"driver"`, `"rider"`, 1))); outcome.Valid() {
			t.Error("the schema takes anything")
		}
	}
}

func TestSARIFKeepsHostileTextAsText(t *testing.T) {
	run := sarifRun(t, hostileResult(hostile))
	escapes := regexp.MustCompile(`\\[][\\]|\{\{|\}\}`)
	for _, r := range run.Results {
		rule := run.Tool.Driver.Rules[r.RuleIndex]
		if left := escapes.ReplaceAllString(*r.Message.Text+*rule.ShortDescription.Text, ""); strings.ContainsAny(left, "[]{}") || *rule.ID != *r.RuleID {
			t.Errorf("%s: a link or a placeholder is left in %q", *r.RuleID, left)
		}
		uri, err := url.Parse(*r.Locations[0].PhysicalLocation.ArtifactLocation.URI)
		if err != nil || uri.Path != hostile || uri.Scheme != "" {
			t.Errorf("got %v, %v", uri, err)
		}
	}
}

func TestSARIFFingerprintsAreDistinctAndSurviveAMove(t *testing.T) {
	twins := func(line int) (string, string) {
		f := fact.Finding{Rule: "mine", Severity: fact.Low, Path: "a", Line: line, Fingerprint: "0123"}
		results := sarifRun(t, &gate.Result{Findings: []fact.Finding{f, f}}).Results
		return results[0].PartialFingerprints["primaryLocationLineHash"], results[1].PartialFingerprints["primaryLocationLineHash"]
	}
	for _, line := range []int{1, 40} {
		if first, second := twins(line); first != "0123:1" || second != "0123:2" {
			t.Errorf("line %d: %s, %s", line, first, second)
		}
	}
}

func TestSARIFKeepsWithinGitHubsLimits(t *testing.T) {
	for _, result := range []*gate.Result{crowded(5001, 1), crowded(100, 100_000)} {
		log := render(t, "sarif", result)
		if n := strings.Count(log, `"ruleId"`); n == 0 || n > 5000 || len(log) > 10_000_000 || !strings.Contains(log, "are left out") {
			t.Errorf("%d results in %d bytes", n, len(log))
		}
	}
}
