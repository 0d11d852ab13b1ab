package report

import (
	"encoding/json"
	"fmt"
	"io"
	"net/url"
	"strings"

	"github.com/doorseal/doorseal/internal/gate"
	"github.com/doorseal/doorseal/internal/text"
	"github.com/doorseal/doorseal/rules"
	"github.com/doorseal/doorseal/scanner/fact"
	"github.com/doorseal/doorseal/scanner/source"
)

// GitHub keeps 5,000 results of a run, and takes 10 MB after gzip. The bytes are counted
// before gzip, as hostile text need not compress.
const (
	maxResults    = 5000
	maxSARIFBytes = 9_000_000
)

type object = map[string]any

// SARIF writes a SARIF 2.1.0 log. Accepted findings are left out, as GitHub would show them as open.
func SARIF(w io.Writer, result *gate.Result, style Style) error {
	var notes []object
	steps := Cleanup(result.Findings)
	if steps != nil {
		notes = append(notes, object{"level": "error", "message": object{"text": CleanupText(steps)}})
	}
	if old := oldAdvisories(result); old != "" {
		notes = append(notes, object{"level": "warning", "message": object{"text": old}})
	}
	descriptors, results := []object{}, []object{}
	indexes, repeats, size := map[string]int{}, map[[2]string]int{}, 0
	for i, f := range result.Findings {
		index, described := indexes[f.Rule]
		var descriptor object
		if !described {
			index, descriptor = len(descriptors), sarifRule(f, steps)
		}
		twins := [2]string{f.Path, f.Fingerprint}
		repeats[twins]++
		entry := sarifResult(f, index, repeats[twins])
		encoded, err := json.Marshal([]object{descriptor, entry})
		if err != nil {
			return err
		}
		if size += len(encoded); i == maxResults || size > maxSARIFBytes {
			left := fmt.Sprintf("The %d least severe findings are left out, to keep within GitHub's limits. The JSON format has them all.", len(result.Findings)-i)
			notes = append(notes, object{"level": "warning", "message": object{"text": left}})
			break
		}
		if results = append(results, entry); !described {
			indexes[f.Rule], descriptors = index, append(descriptors, descriptor)
		}
	}
	return writeJSON(w, object{
		"$schema": "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json",
		"version": "2.1.0",
		"runs": []object{{
			"tool":        object{"driver": object{"name": "doorseal", "version": style.Version, "rules": descriptors}},
			"invocations": []object{{"executionSuccessful": true, "toolExecutionNotifications": append([]object{}, notes...)}},
			"properties":  object{"verdict": verdictJSON(result)},
			"results":     results,
		}},
	})
}

// sarifRule describes a rule by its worst finding, since GitHub takes an alert's severity from its rule.
func sarifRule(worst fact.Finding, cleanup []string) object {
	title := sarifText(text.Clip(shown(worst.Title), 300))
	help := object{"text": fmt.Sprintf(`"doorseal explain %s" says more.`, worst.Rule)}
	if rule, err := rules.BuiltinRule(worst.Rule); err == nil { // another policy's page may be hostile Markdown
		page := rule.Page()
		if cleanup != nil {
			page = CleanupText(cleanup) + "\n\n" + page
		}
		help = object{"text": sarifText(page), "markdown": strings.NewReplacer("{", "{{", "}", "}}").Replace(page)}
	}
	score := map[fact.Severity]string{fact.Critical: "9.5", fact.High: "8.0", fact.Medium: "5.0", fact.Low: "2.0"}[worst.Severity]
	return object{
		"id": worst.Rule, "shortDescription": object{"text": title}, "fullDescription": object{"text": title}, "help": help,
		"defaultConfiguration": object{"level": sarifLevel(worst.Severity)},
		"properties":           object{"tags": []string{"security"}, "security-severity": score},
	}
}

func sarifResult(f fact.Finding, rule, repeat int) object {
	message := describe(f)
	if f.Infection { // an alert is read on its own
		first, rest, _ := strings.Cut(message, "\n")
		message = first + "\n" + CleanupText(Cleanup([]fact.Finding{f})) + "\n\n" + rest
	}
	return object{
		"ruleId": f.Rule, "ruleIndex": rule, "level": sarifLevel(f.Severity), "message": object{"text": sarifText(message)},
		"locations": []object{{"physicalLocation": object{"artifactLocation": artifact(f.Path), "region": object{"startLine": max(f.Line, 1)}}}},
		// GitHub reads only the first, and merges results that share it.
		"partialFingerprints": object{"primaryLocationLineHash": fmt.Sprintf("%s:%d", f.Fingerprint, repeat), "doorseal/v1": f.Fingerprint},
		"properties":          object{"severity": f.Severity},
	}
}

func sarifLevel(severity fact.Severity) string {
	return []string{"note", "warning", "error", "error"}[severity.Rank()]
}

// sarifText keeps text from being a link, "[a](b)", or a placeholder, "{0}".
func sarifText(s string) string {
	return strings.NewReplacer(`\`, `\\`, "[", `\[`, "]", `\]`, "{", "{{", "}", "}}").Replace(s)
}

func artifact(name string) object {
	if source.InHome(name) {
		return object{"uri": escapePath(strings.TrimPrefix(name[1:], "/")), "uriBaseId": "HOME"}
	}
	if !source.InProject(name) {
		return object{"uri": "file:///" + escapePath(strings.TrimPrefix(name, "/"))}
	}
	// A colon could make the start of the path a scheme.
	return object{"uri": strings.ReplaceAll(escapePath(name), ":", "%3A"), "uriBaseId": "%SRCROOT%"}
}

func escapePath(name string) string {
	var parts []string
	for part := range strings.SplitSeq(name, "/") {
		parts = append(parts, url.PathEscape(part))
	}
	return strings.Join(parts, "/")
}
