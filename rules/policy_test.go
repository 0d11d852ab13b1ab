package rules

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/doorseal/doorseal/internal/bundle"
	"github.com/doorseal/doorseal/scanner/fact"
)

// head takes five lines, so what follows it is on line 6.
const head = "# METADATA\n# title: mine\n# custom:\n#   severity: high\npackage doorseal.rules.mine\n"

const everything = head + `findings contains {"at": f.id} if some f in input.facts`

func judgeWith(ctx context.Context, files map[string]string) ([]fact.Finding, error) {
	b := &bundle.Bundle{Name: "p", Files: map[string][]byte{}}
	for name, content := range files {
		b.Files[name] = []byte(content)
	}
	return (&Set{bundle: b}).Judge(ctx, []fact.Fact{{ID: "a", Kind: fact.Command, Path: "a", Value: "x"}})
}

// finding is a rule that evaluates a body, on line 6.
func finding(body string) map[string]string {
	return map[string]string{"r.rego": head + `findings contains {"at": "a"} if { ` + body + " }"}
}

// doubled defines v0 to vN, each made of two of the one before.
func doubled(first, next string, n int) string {
	body := "v0 := " + first
	for i := range n {
		body += fmt.Sprintf("; v%d := %s", i+1, strings.ReplaceAll(next, "V", fmt.Sprint("v", i)))
	}
	return body
}

func TestBrokenPolicyNamesItsPlace(t *testing.T) {
	beside := func(name, content string) map[string]string {
		return map[string]string{"r.rego": everything, name: content}
	}
	long := doubled(`"aa"`, `concat("", [V, V])`, 15) + "; "
	for want, files := range map[string]map[string]string{
		"p/r.rego:6: unexpected":                     finding("]"),
		"p/r.rego:6: var x is unsafe":                finding("x > 1"),
		"p/r.rego:6: div: divide by zero":            finding("1 / (count(input.facts) - 1)"),
		`p/r.rego:6: the input has no "fact"`:        finding("input.fact[0]"),
		"p/r.rego:6: undefined function http.send":   finding("http.send({})"),
		"p/r.rego:6: undefined function json.match":  finding("json.match_schema({}, {})"),
		"p/r.rego:6: undefined function opa.runtime": finding("opa.runtime()"),
		"p/r.rego:6: undefined function numbers.":    finding("numbers.range(1, 2)"),
		"p/r.rego:6: ":                                finding("is_object({}) with is_object as http.send"),
		"p/r.rego:6: concat could make":               finding(doubled(`"aa"`, `concat("", [V, V])`, 30)),
		"p/r.rego:6: replace could make":              finding(long + `replace(v15, "a", v15)`),
		"p/r.rego:6: regex.replace could make":        finding(long + `regex.replace(v15, "a", v15)`),
		"p/r.rego:6: strings.replace_n could make":    finding(long + `strings.replace_n({"a": v15}, v15)`),
		"p/r.rego:6: sprintf could make":              finding(`sprintf("` + strings.Repeat("%999999[1]d", 20) + `", [1])`),
		"p/r.rego:6: json.marshal could make":         finding(long + `a := [v15, v15, v15, v15]; b := [a, a, a, a]; c := [b, b, b, b]; json.marshal([c, c, c, c])`),
		"p/r.rego:5: it defines no findings":          {"r.rego": head + "deny contains 1 if true"},
		"p/r.rego:5: findings is not a set":           {"r.rego": head + "findings := 1"},
		`p/r.rego:5: a finding's "at"`:                {"r.rego": head + `findings contains {"at": "b"} if true`},
		"p/r.rego:5: unknown severity":                {"r.rego": head + `findings contains {"at": "a", "severity": "bad"} if true`},
		"p/r.rego:1: unknown severity":                {"r.rego": strings.Replace(everything, "high", "bad", 1)},
		"p:1: it holds no rule":                       {"r_test.rego": everything},
		"p/a.rego:1: the package has no METADATA":     beside("a.rego", "package doorseal.rules.other\nfindings := set()"),
		"p/a.rego:1: its findings would never":        beside("a.rego", "package acme\nfindings := set()"),
		"p/r.rego:5: another file has the METADATA":   beside("a.rego", everything),
		"p/a.rego:1: home-wipe is a built-in rule":    beside("a.rego", "package doorseal.rules.home_wipe\nfindings := set()"),
		"p/b.rego:1: package doorseal.rules[":         beside("b.rego", `package doorseal.rules["home-wipe"]`),
		"p/a.rego:1: package doorseal.lib is reserve": beside("a.rego", "package doorseal.lib\nunattended(_) := false"),
		"p/a.rego:1: package doorseal is reserved":    beside("a.rego", "package doorseal\nlib.x := 1"),
		"p/a.rego:1: package doorseal.rules is reser": beside("a.rego", "package doorseal.rules\nhome_wipe.findings := set()"),
		"p/data.json:1: data must be":                 beside("data.json", `{"doorseal": {}}`),
		"p/doorseal/lib/data.json:1: data must be":    beside("doorseal/lib/data.json", "1"),
		"p/data.yaml:1: ":                             beside("data.yaml", "a: ["),
		`p/data.yaml:1: another data file also sets`:  {"r.rego": everything, "a/data.json": "1", "data.yaml": "a: 2"},
	} {
		_, err := judgeWith(t.Context(), files)
		if broken := (*Error)(nil); !errors.As(err, &broken) || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("got %v, want %s…", err, want)
		}
	}
}

func TestPolicyUsesItsDataAndHelpers(t *testing.T) {
	findings, err := judgeWith(t.Context(), map[string]string{
		"r.rego":          head + `findings contains data.doorseal.lib.finding(f, "low", data.acme.say) if { some f in input.facts; f.value in data.lists.bad }`,
		"acme.rego":       "package acme\nsay := concat(\"_\", [\"ghp\", \"0123456789abcdefghij\"])",
		"lists/data.yaml": "bad: [x]",
	})
	if err != nil || len(findings) != 1 || findings[0].Message != "ghp_[redacted]" || findings[0].Severity != fact.Low || findings[0].Policy != "p" {
		t.Errorf("got %+v, %v", findings, err)
	}
}

func TestEndlessPolicyMeetsTheDeadline(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 300*time.Millisecond)
	defer cancel()
	_, err := judgeWith(ctx, finding(`n := split("0123456789", ""); `+strings.Repeat("n[_] != input.facts[0].value; ", 15)+"count(input.facts) > 1"))
	if err == nil || !strings.Contains(err.Error(), "deadline") {
		t.Errorf("got %v", err)
	}
}

func TestGreedyWorkIsStopped(t *testing.T) {
	_, err := limited(t.Context(), &ast.Location{File: "p"}, func(ctx context.Context) ([]byte, error) {
		held := make([]byte, 2*maxGrowth) // never touched, so it costs only addresses
		<-ctx.Done()
		return held, ctx.Err()
	})
	if err == nil || !strings.Contains(err.Error(), "memory") {
		t.Errorf("got %v", err)
	}
}

func TestAllowedFunctionsExistAndAreDeterministic(t *testing.T) {
	for name := range strings.FieldsSeq(allowed) {
		if !slices.ContainsFunc(capabilities().Builtins, func(b *ast.Builtin) bool { return b.Name == name && !b.Nondeterministic }) {
			t.Errorf("%s is unknown to OPA, or depends on more than its arguments", name)
		}
	}
}
