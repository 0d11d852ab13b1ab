// Package audit is doorseal's side of "--vulns". It hands copies of a tree's lockfiles to the
// program doorseal-osv, and turns the answer into facts.
package audit

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/doorseal/doorseal/internal/advisory"
	"github.com/doorseal/doorseal/internal/hint"
	"github.com/doorseal/doorseal/internal/redact"
	"github.com/doorseal/doorseal/internal/text"
	"github.com/doorseal/doorseal/scanner/fact"
	"github.com/doorseal/doorseal/scanner/source"
)

// Schema is the version of what the two programs say to each other.
const Schema = 1

const deadline = 10 * time.Minute

// A Request goes to the standard input of doorseal-osv, which works in its current folder.
type Request struct {
	Schema int
	// Lockfiles are spelled as for osv-scanner: "FORMAT:PATH", where the format may be empty.
	Lockfiles []string
}

// A Response has a report for each lockfile, in order.
type Response struct {
	Schema  int
	Reports []Report
}

// A Report is the audit of one lockfile.
type Report struct {
	// Error says why it could not be read.
	Error string
	// NoData names its ecosystems for which no archive was imported.
	NoData   []string
	Affected []Package
}

// A Package is one that advisories apply to.
type Package struct {
	Ecosystem, Name, Version string
	Line                     int
	Matches                  []advisory.Match
}

// Tree audits the project in a tree with the program at a path, and also returns the files that it read.
func Tree(ctx context.Context, program string, tree *source.Tree) ([]fact.Fact, []fact.File, error) {
	work, err := os.MkdirTemp("", "doorseal-audit-")
	if err != nil {
		return nil, nil, err
	}
	defer os.RemoveAll(work)
	s, err := stage(tree, work)
	if err != nil {
		return nil, nil, err
	}
	if len(s.lockfiles) == 0 {
		return s.unread, nil, nil
	}
	reports, err := ask(ctx, program, work, s.lockfiles)
	if err != nil {
		return nil, nil, err
	}
	facts, files := s.unread, []fact.File{}
	for i, report := range reports {
		facts = append(facts, s.lockfiles[i].facts(report)...)
		files = append(files, fact.File{Path: s.lockfiles[i].path, SHA256: s.lockfiles[i].digest})
	}
	return facts, files, nil
}

func ask(ctx context.Context, program, work string, lockfiles []lockfile) ([]Report, error) {
	request := Request{Schema: Schema}
	for _, l := range lockfiles {
		request.Lockfiles = append(request.Lockfiles, l.format+":"+l.copy)
	}
	input, err := json.Marshal(request)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, deadline)
	defer cancel()
	cmd := exec.CommandContext(ctx, program)
	cmd.Dir, cmd.Stdin = work, bytes.NewReader(input)
	output, err := cmd.Output()
	if exit := (*exec.ExitError)(nil); ctx.Err() != nil {
		err = ctx.Err()
	} else if errors.As(err, &exit) && len(exit.Stderr) > 0 {
		err = errors.New(text.Clip(redact.Text(string(exit.Stderr)), 300))
	}
	if err != nil {
		return nil, fmt.Errorf("the audit by %s failed: %w", program, err)
	}
	var response Response
	if json.Unmarshal(output, &response) != nil || response.Schema != Schema || len(response.Reports) != len(lockfiles) {
		return nil, hint.With(fmt.Errorf("the answer of %s is not understood", program), "install it from the same release as doorseal")
	}
	return response.Reports, nil
}

func (l lockfile) facts(report Report) (facts []fact.Fact) {
	if report.Error != "" {
		facts = append(facts, unaudited(l.path, fact.Unparseable, report.Error, l.digest))
	}
	for _, ecosystem := range report.NoData {
		facts = append(facts, unaudited(l.path, fact.NoData, ecosystem, ""))
	}
	for _, p := range report.Affected {
		for _, m := range p.Matches {
			f := newFact(l.path, m.ID, p.Name+" "+p.Version, p.Ecosystem)
			f.Line = max(p.Line, 1)
			f.Add(fact.Affected).Set(fact.AttrEcosystem, p.Ecosystem).Set(fact.AttrPackage, shown(p.Name)).Set(fact.AttrVersion, shown(p.Version))
			f.Set(fact.AttrSeverity, string(m.Severity)).Set(fact.AttrSummary, m.Summary).Set(fact.AttrFixed, m.Fixed)
			if m.Malicious {
				f.Add(fact.Malware)
			}
			if !m.Certain {
				f.Add(fact.Uncertain)
			}
			facts = append(facts, f)
		}
	}
	return facts
}

func unaudited(path, problem, details, content string) fact.Fact {
	f := newFact(path, problem, details, content)
	return *f.Add(fact.Unaudited)
}

func newFact(path, name, value, more string) fact.Fact {
	return fact.Fact{
		Kind: fact.Audit, Path: path, Line: 1, Tool: "osv-scanner", Scope: fact.Project, Dir: source.Dir(path), Start: fact.Manual,
		Name: name, Value: shown(value), Identity: fact.IdentityOf(name, value, more),
	}
}

func shown(s string) string { return text.Clip(redact.Text(strings.TrimSpace(s)), 300) }
