// Package packages lists the packages that a project locks and that a home has installed.
// It judges nothing. Lockfiles are parsed by osv-scalibr's extractors.
package packages

// OSV's names for the ecosystems.
const (
	NPM    = "npm"
	PyPI   = "PyPI"
	Go     = "Go"
	Cargo  = "crates.io"
	VSCode = "VSCode"
)

// A Package is one entry of a lockfile, or one installed copy.
type Package struct {
	Ecosystem string `json:"ecosystem"`
	Name      string `json:"name"`
	// Version is empty where the file allows several.
	Version string `json:"version"`
	// Tool is the package manager of a lockfile.
	Tool string `json:"tool"`
	// Path is a name in the tree, and Excerpt the source at Line.
	Path    string `json:"path"`
	Line    int    `json:"line"`
	Excerpt string `json:"excerpt"`
}

// Keep picks the packages that a caller cares for. Its argument has no place yet.
type Keep func(Package) bool
