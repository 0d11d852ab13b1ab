# METADATA
# title: a repository's git config names a program
# custom:
#   severity: high
#   fix: run no git command here; open the config in an editor and remove the key
#   needs: git-config
package doorseal.rules.git_config_exec

import data.doorseal.lib

findings contains lib.finding(f, severity(f), sprintf("%s runs %s", [f.trigger, f.value])) if {
	some f in input.having["git-config"]
	f.kind == "command"
	f.start == "auto"
	f.scope in {"project", "personal"}
	not usual(f)
}

findings contains lib.finding(f, "medium", sprintf("git takes its hooks from %s", [f.value])) if {
	some f in input.having["git-config"]
	f.attrs.key == "core.hookspath"
	f.scope in {"project", "personal"}
	not regex.match(`(^|/)(\.husky(/_)?|\.git-?hooks|\.git/hooks|dev/null)/?$`, f.value)
}

# The monitor runs on "git status", which agents and prompts call unasked. A buried repository arrives with a clone.
severity(f) := "high" if {
	f.attrs.key == "core.fsmonitor"
} else := "high" if {
	"buried" in f.traits
} else := "medium"

usual(f) if {
	f.attrs.key == "core.fsmonitor"
	regex.match(`^(\.git/hooks/(fsmonitor-watchman(v2)?|query-watchman)|rs-git-fsmonitor)$`, f.value)
}

usual(f) if {
	f.attrs.key != "core.fsmonitor"
	not regex.match("[;&|`$<>]|(?i)command|--eval", f.value)
	regex.match(`^"?(/usr/[\w/]*|/opt/homebrew/bin/)?(git[ -](lfs|crypt|annex|credential[\w-]*)|gh|glab|ssh|less|more|cat|delta|difft|n?vim?|nano|emacs\w*|code|gpg2?|nbstripout|mergiraf|sops)"?( |$)`, f.value)
}
