package main

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/google/osv-scanner/v2/pkg/models"
	"github.com/google/osv-scanner/v2/pkg/osvscanner"

	"github.com/doorseal/doorseal/internal/advisory"
	"github.com/doorseal/doorseal/internal/advisory/audit"
)

func auditAll(index *advisory.Index, lockfiles []string) ([]audit.Report, error) {
	work, err := os.MkdirTemp(".", "osv-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(work)
	a := auditor{index, filepath.Join(work, "config.toml"), filepath.Join(work, "data")}
	if err := os.WriteFile(a.config, nil, 0o600); err != nil {
		return nil, err
	}
	reports := make([]audit.Report, len(lockfiles))
	for i, lockfile := range lockfiles {
		if reports[i], err = a.audit(lockfile); err != nil {
			return nil, err
		}
	}
	return reports, nil
}

type auditor struct {
	index *advisory.Index
	// config is an empty file, which keeps osv-scanner from looking for one.
	config, data string
}

// audit scans twice. osv-scanner reads every record that it is given, which for all of them takes
// seconds, so the first scan has none and only tells which are worth giving.
func (a auditor) audit(lockfile string) (report audit.Report, err error) {
	if err := os.RemoveAll(a.data); err != nil {
		return report, err
	}
	packages, err := a.scan(lockfile)
	if err != nil {
		return audit.Report{Error: "osv-scanner cannot parse it"}, nil // its own error says no more
	}
	names := map[string][]string{}
	for _, p := range packages {
		if slices.Contains(advisory.Known(), p.Package.Ecosystem) {
			names[p.Package.Ecosystem] = append(names[p.Package.Ecosystem], p.Package.Name)
		}
	}
	for _, ecosystem := range slices.Sorted(maps.Keys(names)) {
		if !slices.ContainsFunc(a.index.Ecosystems(), func(e advisory.Ecosystem) bool { return e.Name == ecosystem && !e.AsOf.IsZero() }) {
			report.NoData = append(report.NoData, ecosystem)
		}
		if err := a.export(ecosystem, slices.Compact(slices.Sorted(slices.Values(names[ecosystem])))); err != nil {
			return report, err
		}
	}
	if packages, err = a.scan(lockfile); err != nil {
		return audit.Report{Error: "osv-scanner cannot compare its versions"}, nil
	}
	report.Affected, err = a.describe(packages)
	return report, err
}

// scan runs nothing and asks nobody: no call analysis, and no resolving of what a manifest pulls in.
func (a auditor) scan(lockfile string) (packages []models.PackageVulns, err error) {
	defer func() {
		if cause := recover(); cause != nil { // as on a version that it cannot parse
			err = fmt.Errorf("osv-scanner crashed: %v", cause)
		}
	}()
	results, err := osvscanner.DoScan(osvscanner.ScannerActions{
		LockfilePaths: []string{lockfile}, ConfigOverridePath: a.config, NoIgnore: true, ShowAllPackages: true,
		CompareOffline: true, LocalDBPath: a.data, PluginNetworkDisabled: true,
		ExperimentalScannerActions: osvscanner.ExperimentalScannerActions{
			PluginsNoDefaults: true, PluginsEnabled: []string{"lockfile"},
			TransitiveScanning: osvscanner.TransitiveScanningActions{Disabled: true},
		},
	})
	if errors.Is(err, osvscanner.ErrVulnerabilitiesFound) || errors.Is(err, osvscanner.ErrNoPackagesFound) {
		err = nil
	}
	for _, result := range results.Results {
		packages = append(packages, result.Packages...)
	}
	return packages, err
}

func (a auditor) export(ecosystem string, names []string) error {
	folder := filepath.Join(a.data, "osv-scanner", ecosystem)
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return err
	}
	file, err := os.Create(filepath.Join(folder, "all.zip"))
	if err != nil {
		return err
	}
	return errors.Join(a.index.Export(file, ecosystem, names), file.Close())
}

// describe takes from the index what osv-scanner's answer lacks: a severity, a fix, and whether a match is certain.
func (a auditor) describe(packages []models.PackageVulns) (affected []audit.Package, err error) {
	seen := map[[3]string]bool{}
	for _, found := range packages {
		p := audit.Package{Ecosystem: found.Package.Ecosystem, Name: found.Package.Name, Version: found.Package.Version}
		key := [3]string{p.Ecosystem, p.Name, p.Version}
		if len(found.Vulnerabilities) == 0 || seen[key] {
			continue
		}
		seen[key] = true
		if p.Matches, err = a.index.Match(p.Ecosystem, p.Name, p.Version); err != nil {
			return nil, err
		}
		if at := found.Package.Inventory.Location.Descriptor; at != nil && at.File != nil {
			p.Line = at.File.LineNumber
		}
		affected = append(affected, p)
	}
	return affected, nil
}
