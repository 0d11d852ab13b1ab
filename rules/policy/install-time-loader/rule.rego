# METADATA
# title: an install or build step starts hidden code
# custom:
#   severity: high
#   infection: true
#   fix: do not install, build or test here; remove the step and the file that it starts
#   needs: escapes routine
package doorseal.rules.install_time_loader

import data.doorseal.lib

findings contains lib.finding(f, "high", "an expression in binding.gyp reaches for Python's internals") if {
	some f in input.having["escapes"]
}

# Other rules only inform of a command that has to be asked for. But nobody reads
# a test script before running it, and none has a reason to hide.
findings contains lib.finding(a, "high", sprintf("%s %s", [lib.subject(a.fact), hostile(a)])) if {
	some f in input.having["routine"]
	some c in f.capabilities
	a := object.union(c, {"fact": f})
	not "sample" in f.traits
}

hostile(a) := "runs code that is written so as not to be read" if {
	a.name == "conceals"
	not "oversized" in a.traits
} else := "runs code that it first decodes" if {
	a.name == "runs-decoded"
	a.target != "archive"
} else := "runs a file that is named like data" if {
	a.name == "runs-file"
	"disguised" in a.traits
} else := "runs an unreadable script from a tool's folder" if {
	a.name == "conceals"
	regex.match(`^\.(github|vscode|claude)/[^/]+$`, a.target)
} else := sprintf("runs what it downloads from %s", [a.target]) if {
	a.name == "runs-fetched"
	suspect_download(a)
} else := sprintf("sends %s credentials to %s", [a.attrs.store, a.target]) if {
	a.name == "sends-credential"
	not a.attrs.store in {"dotenv", "home"}
	not "in-header" in a.traits
	not "local" in a.traits
	not "unknown-host" in a.traits
	everyday(a.fact)
} else := sprintf("erases %s", [a.target]) if {
	a.name == "wipes"
	startswith(a.target, "~")
} else := "gives a remote host a shell" if {
	a.name == "opens-access"
	everyday(a.fact)
	not "local" in a.traits
}

suspect_download(a) if {
	some trait in a.traits
	trait in {"public-ip", "dead-drop", "runtime"}
}

suspect_download(a) if "code" in a.fact.traits

# A build tool's config, which every build or test run loads.
everyday(f) if "code" in f.traits

everyday(f) if {
	f.tool == "build"
	f.attrs.task in {"all", "test", "build"}
}

everyday(f) if {
	f.tool != "build"
	regex.match(`^(pre|post)?(test|build|dev|start|lint)$`, f.attrs.task)
}
