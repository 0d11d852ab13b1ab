package guard

import (
	"cmp"
	"fmt"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/doorseal/doorseal/internal/source"
)

// An Agent is a tool whose hooks can call the guard.
type Agent struct {
	Name, Title string
	// UserNote and ManagedNote say what is left to do or to know after an install.
	UserNote, ManagedNote string

	// events are those that the guard is registered for, and hook is the entry for one, with %s for the command.
	events, hook string
	// blank is a file with no hooks.
	blank string
	// The user's file is in userDir, unless the variable moves that folder.
	variable, userDir, userFile string
	// managed is the administrator's file on Linux, macOS and Windows.
	managed [3]string
}

// Agents returns those that are supported.
func Agents() []*Agent {
	const (
		nested     = `{"hooks": [{"type": "command", "command": %s}]}`
		versioned  = "{\n  \"version\": 1\n}\n"
		macOS      = "/Library/Application Support/"
		switchable = "a project's settings can switch a user's hooks off; --managed prevents that"
	)
	return []*Agent{{
		Name: "claude", Title: "Claude Code", UserNote: switchable,
		events: "SessionStart UserPromptSubmit PreToolUse ConfigChange", hook: nested,
		variable: "CLAUDE_CONFIG_DIR", userDir: ".claude", userFile: "settings.json",
		managed: [3]string{"/etc/claude-code/managed-settings.json", macOS + "ClaudeCode/managed-settings.json", "/Program Files/ClaudeCode/managed-settings.json"},
	}, {
		Name: "codex", Title: "Codex", UserNote: "Codex skips the guard until you trust it in /hooks; --managed needs no such step",
		events: "SessionStart UserPromptSubmit PreToolUse", hook: nested,
		variable: "CODEX_HOME", userDir: ".codex", userFile: "hooks.json",
		managed: [3]string{"/etc/codex/requirements.toml", "/etc/codex/requirements.toml", "/ProgramData/OpenAI/Codex/requirements.toml"},
	}, {
		Name: "gemini", Title: "Gemini CLI", UserNote: switchable,
		ManagedNote: "a project can still name the guard in hooksConfig.disabled, which a seal reports",
		events:      "SessionStart BeforeAgent BeforeTool", hook: nested,
		variable: "GEMINI_CLI_HOME", userFile: ".gemini/settings.json",
		managed: [3]string{"/etc/gemini-cli/settings.json", macOS + "GeminiCli/settings.json", "/ProgramData/gemini-cli/settings.json"},
	}, {
		Name: "cursor", Title: "Cursor",
		events: "sessionStart beforeSubmitPrompt preToolUse beforeShellExecution", hook: `{"command": %s, "timeout": 30}`, blank: versioned,
		userDir: ".cursor", userFile: "hooks.json",
		managed: [3]string{"/etc/cursor/hooks.json", macOS + "Cursor/hooks.json", "/ProgramData/Cursor/hooks.json"},
	}, {
		Name: "copilot", Title: "GitHub Copilot", UserNote: switchable,
		events: "sessionStart preToolUse", hook: `{"type": "command", "command": %s}`, blank: versioned,
		variable: "COPILOT_HOME", userDir: ".copilot", userFile: "hooks/doorseal.json",
		managed: [3]string{"/etc/github-copilot/policy.d/doorseal.json", "/etc/github-copilot/policy.d/doorseal.json", "/ProgramData/GitHub/Copilot/policy.d/doorseal.json"},
	}}
}

// file returns the host path of the file that holds the agent's hooks.
func (a *Agent) file(home *source.Tree, managed bool) string {
	if !managed {
		return filepath.Join(cmp.Or(home.Getenv(a.variable), filepath.Join(home.Home, a.userDir)), a.userFile)
	}
	path, root := a.managed[0], home.SystemRoot
	switch runtime.GOOS {
	case "darwin":
		path = a.managed[1]
	case "windows":
		path, root = a.managed[2], cmp.Or(root, home.Getenv("SystemDrive"))
	}
	return filepath.Join(root, path)
}

func (a *Agent) eventNames() []string { return strings.Fields(a.events) }

func (a *Agent) entry(quotedCommand []byte) []byte { return fmt.Appendf(nil, a.hook, quotedCommand) }
