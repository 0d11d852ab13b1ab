# METADATA
# title: an MCP server or a hook is fetched with no fixed version
# custom:
#   severity: low
#   fix: name an exact version, so that a hijacked release is not started on the day it appears
#   needs: runs-package:unpinned unpinned
package doorseal.rules.mcp_unpinned

import data.doorseal.lib

# One finding a file, at the first such entry.
findings contains {"at": acts[0].id, "severity": "low", "message": message, "fix": fix} if {
	some acts in lib.groups([[a.fact.path, a] | some a in input.acts["runs-package:unpinned"]; counts(a)])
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

version(a) := found if {
	found := seen[key(a.fact.path, a.attrs.ecosystem, a.target)]
} else := "VERSION"

key(path, ecosystem, name) := concat(" ", [ecosystem, name, path])

# The version that a lockfile or a cache has of each file's package.
seen := {key(f.path, f.attrs.ecosystem, f.name): f.attrs.seen |
	some group in lib.groups([[key(g.path, g.attrs.ecosystem, g.name), g] | some g in input.having["unpinned"]; g.attrs.seen])
	f := group[0]
}
