# Kept apart from the rule that uses it, which would else be compiled for every project with a git hook.
package doorseal.githooks

# The fact is a git hook that stays out of git, in a project that declares its hooks to a
# manager such as husky. A package install has the manager write those.
managed(f) if {
	f.scope == "personal"
	"git-hook" in f.traits
	some declared in input.having["git-hook"]
	declared.scope == "project"
	not "sample" in declared.traits
}
