# METADATA
# title: an MCP server or a hook is fetched with no fixed version
# custom:
#   severity: low
#   fix: name an exact version, so that a hijacked release is not started on the day it appears
package doorseal.rules.mcp_unpinned

# One finding a file, at the first such entry.
findings contains {"at": acts[0].id, "severity": "low", "message": message, "fix": fix} if {
	unpinned := [a | some a in input.acts["runs-package:unpinned"]; counts(a)]
	some path in {a.fact.path | some a in unpinned}
	acts := [a | some a in unpinned; a.fact.path == path]
	message := sprintf("no version is fixed for %s", [concat(", ", {a.target | some a in acts})])
	fix := sprintf("write %s, so that a hijacked release is not started on the day it appears", [concat(", ", {pinned(a) | some a in acts})])
}

counts(a) if a.fact.kind == "server"

# What a hook installs is another matter.
counts(a) if {
	a.fact.kind == "command"
	a.fact.start == "auto"
	a.attrs.runner in {"npx", "bunx", "pnpx", "uvx", "pipx", "go", "docker", "podman"}
}

pinned(a) := sprintf("%s@sha256:DIGEST", [a.target]) if {
	a.attrs.ecosystem == "OCI"
} else := sprintf("%s==%s", [a.target, version(a)]) if {
	a.attrs.ecosystem == "PyPI"
} else := sprintf("%s@%s", [a.target, version(a)])

version(a) := seen[0] if {
	seen := [f.attrs.seen | some f in input.having["unpinned"]; [f.path, f.name, f.attrs.ecosystem] == [a.fact.path, a.target, a.attrs.ecosystem]]
} else := "VERSION"
