# Says which tentative acts count: those that the built-in rules then judge, and a seal covers.
# The others are still in "list" and in the input of a user's policy.
#
#   needs: conceals grabs-privilege known-bad lists-holdings opens-access orders-exfil reads-credential reads-memory runs-decoded runs-fetched runs-file:disguised runs-file:hidden-in-home runs-file:in-temp scans-secrets sends-credential shuts-down starts-agent unread:past-limit unread:unused wipes writes-persistence
package doorseal.triage

import data.doorseal.lib

counted contains c.id if {
	some f in input.facts
	acts := [c | some c in f.capabilities; not doubtful(f, c)]
	some c in kept(f, acts)
}

# Honest libraries hold installers and publishers that a hook never calls.
doubtful(_, c) if {
	"unused" in c.traits
	not c.name in {"runs-decoded", "runs-fetched", "sends-credential", "wipes", "opens-access", "reads-memory", "conceals", "unread"}
	not "implant" in c.traits
}

# Programs hold all kinds of prose, so nothing less than an order to steal counts there.
doubtful(_, c) if {
	"embedded" in c.traits
	not theft(c)
}

doubtful(_, c) if "inert" in c.traits

doubtful(_, c) if unfounded(c)

# A marker that honest projects have too needs something suspect beside it.
doubtful(f, c) if {
	c.name == "known-bad"
	"supporting" in c.traits
	c.attrs.kind != "package"
	count([other | some other in f.capabilities; suspect(f, other); not unfounded(other)]) == 0
}

# Of text that may be no code at all, only what no innocent text could be taken for counts.
unfounded(c) if {
	"guessed" in c.traits
	not c.name in {"runs-decoded", "runs-fetched", "sends-credential", "opens-access"}
	not "implant" in c.traits
}

# What planted code would do is judged in the write that plants it, which is then an implant.
unfounded(c) if "planted" in c.traits

theft(c) if {
	c.name == "orders-exfil"
	not "quoted" in c.traits
}

suspect(_, c) if c.name in {"conceals", "runs-decoded"}

suspect(_, c) if "runtime" in c.traits

suspect(f, c) if {
	c.name == "checks-token"
	"service" in f.traits
}

# Every project has dozens of commands that are only looked at shallowly. One counts if it does something alarming.
kept(f, acts) := acts if {
	not "shallow" in f.traits
} else := [c | some c in acts; not noise(f, c)] if {
	count([c | some c in acts; alarming(f, c)]) > 0
}

noise(_, c) if c.name == "runs-package"

noise(_, c) if {
	c.name == "unread"
	not "past-limit" in c.traits
}

noise(f, c) if {
	c.name == "reads-credential"
	"shell-startup" in f.traits
}

noise(f, c) if {
	"missing" in c.traits
	not "in-temp" in c.traits
	not alarming(f, c)
}

alarming(_, c) if c.name in {"runs-decoded", "wipes", "opens-access", "reads-memory"}

alarming(_, c) if {
	c.name == "unread"
	"past-limit" in c.traits
	not "outside" in c.traits
}

alarming(_, c) if {
	c.name == "known-bad"
	not "supporting" in c.traits
}

alarming(_, c) if {
	c.name == "conceals"
	not bundle(c)
}

alarming(_, c) if {
	c.name == "runs-file"
	"disguised" in c.traits
	not "missing" in c.traits
}

alarming(f, c) if {
	c.name == "runs-file"
	"shell-startup" in f.traits
	not "imported" in c.traits
	out_of_the_way(f, c)
}

alarming(f, c) if {
	c.name == "runs-fetched"
	not "local" in c.traits
	not asked_for_installer(f, c)
}

alarming(f, c) if {
	c.name == "sends-credential"
	not "local" in c.traits
	not deploys(f, c)
}

# The bar is higher for what a person or a runner starts, where deploying and installing are the job.
alarming(f, c) if {
	c.name == "reads-credential"
	not f.start in {"manual", "ci"}
	c.target != "dotenv"
	not "shell-startup" in f.traits
}

alarming(f, c) if {
	c.name in {"writes-persistence", "grabs-privilege", "starts-agent", "scans-secrets", "lists-holdings", "shuts-down"}
	not f.start in {"manual", "ci"}
}

alarming(_, c) if "implant" in c.traits

bundle(c) if {
	"oversized" in c.traits
	not regex.match(`^(\.github|\.vscode|\.claude|~/\.config)/`, c.target)
}

out_of_the_way(_, c) if "in-temp" in c.traits

out_of_the_way(f, c) if {
	"hidden-in-home" in c.traits
	not "missing" in c.traits
	not lib.own_file(f, c)
}

# Scripts and targets with these names get run without being read.
asked_for_installer(f, c) if {
	f.start == "manual"
	count({trait | some trait in c.traits} & {"plain", "public-ip", "dead-drop", "runtime"}) == 0
	not run_unread(f)
}

run_unread(f) if regex.match(`^(pre)?(post)?(test|build|dev|start|all|make|pytest)$`, f.attrs.task)

run_unread(f) if {
	"code" in f.traits
	"routine" in f.traits
}

deploys(_, c) if {
	not c.attrs.store
	"in-header" in c.traits
}

deploys(f, c) if {
	not c.attrs.store
	f.start == "manual"
}
