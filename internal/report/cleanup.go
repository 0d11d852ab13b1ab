package report

import (
	"fmt"
	"slices"

	"github.com/doorseal/doorseal/scanner/fact"
)

// cleanupWarning stands before the steps.
const cleanupWarning = "If this may have run here, a service may be watching a stolen token, and will erase your home folder when the token stops working. Keep to this order:"

// Cleanup returns the safe order in which to clean a machine, if any finding calls for it.
func Cleanup(findings []fact.Finding) []string {
	if !slices.ContainsFunc(findings, func(f fact.Finding) bool { return f.Infection }) {
		return nil
	}
	return []string{
		"Leave every credential as it is for now, and ask your security team to wait too. Close agents and editors. Run no package manager, Python or git in the project.",
		"Copy what you cannot replace, and the evidence, to a drive. Unplug it.",
		"Disable every user service, launch agent and scheduled task that you did not set up (\"doorseal list --home\" shows them), then end their processes. Never run their scripts.",
		"Disconnect the network, delete their files, and see that they stay gone.",
		"Remove the hooks, tasks, servers and scripts from every checkout and from your user config, then node_modules and the package caches.",
		"Only now, from a clean machine, rotate all tokens, keys and logins.",
		"Clean the remote side: every branch, workflow, runner, deploy key, and any repository or release that nobody made.",
		"If the payload ran, rebuild the machine before you seal again.",
	}
}

// CleanupText is the warning and the numbered steps, as plain text or Markdown.
func CleanupText(steps []string) string {
	lines := cleanupWarning
	for i, step := range steps {
		lines += fmt.Sprintf("\n%d. %s", i+1, step)
	}
	return lines
}
