# Generated from the adapters by "go generate". DO NOT EDIT.
package doorseal.agents

packages := {
	"PyPI": {
		"aider-chat",
	},
	"npm": {
		"@anthropic-ai/claude-code",
		"@charmland/crush",
		"@continuedev/cli",
		"@github/copilot",
		"@google/gemini-cli",
		"@kilocode/cli",
		"@openai/codex",
		"@qwen-code/qwen-code",
		"@sourcegraph/amp",
		"cline",
		"openclaw",
		"opencode-ai",
	},
}
