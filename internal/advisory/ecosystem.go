package advisory

import (
	"cmp"
	"strings"

	"github.com/google/osv-scalibr/extractor"
	"github.com/google/osv-scalibr/purl"
	"github.com/google/osv-scalibr/semantic"
)

// Known lists the ecosystems whose advisories are kept: those of language packages and editor extensions.
func Known() []string {
	return strings.Fields("npm PyPI Go crates.io VSCode Maven RubyGems NuGet Packagist Pub Hex Hackage CRAN ConanCenter SwiftURL Julia")
}

// base drops a suffix such as the marketplace in "VSCode:https://open-vsx.org".
func base(ecosystem string) string {
	name, _, _ := strings.Cut(ecosystem, ":")
	return name
}

// versioned returns a package whose versions osv-scalibr orders as the ecosystem does. For npm's
// that is SemVer, so it also stands in for the ecosystems that osv-scalibr has no type for.
func versioned(ecosystem, version string) *extractor.Package {
	types := map[string]string{
		"PyPI": purl.TypePyPi, "Maven": purl.TypeMaven, "RubyGems": purl.TypeGem, "NuGet": purl.TypeNuget,
		"Packagist": purl.TypeComposer, "Pub": purl.TypePub, "Hackage": purl.TypeHaskell, "CRAN": purl.TypeCran,
	}
	return &extractor.Package{Name: "-", Version: version, PURLType: cmp.Or(types[ecosystem], purl.TypeNPM)}
}

// Compare orders two versions as their ecosystem does: below, at or above zero as a is older than, equal to or newer than b.
func Compare(ecosystem, a, b string) (int, error) {
	if base(ecosystem) == "VSCode" {
		ecosystem = "npm"
	}
	version, err := semantic.Parse(a, ecosystem)
	if err != nil {
		return 0, err
	}
	return version.CompareStr(b)
}

// Canonical returns the one spelling of all those that a registry takes for the same name.
func Canonical(ecosystem, name string) string {
	switch ecosystem {
	case "PyPI":
		return strings.Join(strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return r == '-' || r == '_' || r == '.' }), "-")
	case "crates.io":
		return strings.ReplaceAll(strings.ToLower(name), "_", "-")
	case "VSCode", "NuGet", "Packagist":
		return strings.ToLower(name)
	}
	return name
}

// exact tells one version from a tag, a range or nothing.
func exact(ecosystem, version string) bool {
	version = strings.TrimPrefix(version, "v")
	if version == "" || len(version) > maxVersion || version[0] < '0' || version[0] > '9' || strings.ContainsAny(version, " *<>=|,^~") {
		return false
	}
	if ecosystem != "npm" && ecosystem != "Go" {
		return true
	}
	// For these, "1", "1.2" and "1.2.x" ask for the newest that fits.
	release := version[:strings.IndexAny(version+"-", "-+")]
	return strings.Count(release, ".") == 2 && strings.Trim(release, "0123456789.") == ""
}
