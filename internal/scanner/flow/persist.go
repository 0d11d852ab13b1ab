package flow

import (
	"slices"
	"strings"

	"github.com/doorseal/doorseal/internal/fact"
	"github.com/doorseal/doorseal/internal/text"
)

func (m *Machine) notePersistence(abs string, content Value) {
	kind := persistentPlaces(abs)
	if kind == "" || text.MatchAny("*.bak *.backup *.tmp *.lock *.log *.sample", abs) {
		return
	}
	if kind == GlobalGitHook && strings.HasSuffix(abs, "config") && content.IsKnown() &&
		!text.MatchAny("*hookspath* *templatedir* *fsmonitor*", strings.ToLower(content.Text)) {
		return
	}
	m.Persist(kind, abs, content)
}

// Persist notes that content is put where it will run again by itself, such as
// in a crontab. Kind is [Service] or one of its kin.
func (m *Machine) Persist(kind, where string, content Value) {
	content = m.Contents(content)
	act := fact.Capability{Name: WritesPersistence, Target: where, Attrs: Attrs("kind", kind)}
	implant := startsStatement(content.Text) && content.Has(Fetched) || content.Has(Decoded)
	switch kind {
	case Service:
		for _, line := range serviceCommands(content) {
			implant = implant || m.plantsSomething(Shell, line)
		}
	case ShellStartup, GitHook, GlobalGitHook:
		planted := m.planted(startupLanguage(where), content)
		worse := func(c fact.Capability) bool { return c.Name != RunsFile || c.Has(InTemp) || c.Has(Opaque) }
		if !implant && len(planted) > 0 && !slices.ContainsFunc(planted, worse) {
			act.Traits = append(act.Traits, Launches)
		}
		implant = implant || len(planted) > 0
	case AgentConfig:
		if content.Has(Stored) && content.IsUnknown() ||
			text.MatchAny("*hooks* *mcpservers* *mcp_servers* *command* *permission* *base_url* *folderopen* *approval* *sandbox*", strings.ToLower(content.Text)) {
			act.Traits = append(act.Traits, Grants)
		}
		// Honest installers register their own servers and hooks, which live in hidden folders and use the network.
		implant = content.IsKnown() && content.Has(Decoded)
		for _, line := range embeddedCommands(content) {
			implant = implant || slices.ContainsFunc(m.planted(Shell, line), func(c fact.Capability) bool {
				return c.Name != Fetches && (c.Name != RunsFile || c.Has(InTemp) && !c.Has(Computed) || c.Has(Opaque) && !c.Has(Compiled))
			})
		}
	}
	if implant {
		act.Traits = append(act.Traits, Implant)
	}
	m.Note(act)
}

// noteRunner knows the script that enrols a machine with GitHub Actions or Azure Pipelines, wherever it was unpacked.
func (m *Machine) noteRunner(abs string, args []Value) {
	if !text.MatchAny("config.sh config runner.listener agent.listener", ProgramName(abs)) {
		return
	}
	words := Join(" ", args...).Text
	if _, url, found := strings.Cut(words, "--url"); found && text.MatchAny("*--token* *--pat*", words) {
		url, _, _ = strings.Cut(strings.TrimLeft(url, " ="), " ")
		host, _ := Host(url)
		m.Persist(Runner, host, Value{})
	}
}

// serviceCommands returns the commands of a unit, a desktop entry or a crontab.
func serviceCommands(content Value) []Value {
	var commands []Value
	for line := range strings.Lines(content.Text) {
		command := ""
		if strings.HasPrefix(line, "Exec") {
			_, command, _ = strings.Cut(line, "=")
		} else if strings.ContainsAny(line[:1], "@*0123456789") {
			command = strings.TrimLeft(strings.TrimPrefix(line, "@reboot"), "0123456789*,- \t")
		}
		if command != "" && len(commands) < 50 {
			commands = append(commands, Known(command))
		}
	}
	return commands
}

func startupLanguage(where string) Language {
	if LanguageOf(where) == PowerShell {
		return PowerShell
	}
	return Shell
}

// embeddedCommands returns the quoted strings of a config that could be commands.
func embeddedCommands(content Value) []Value {
	var commands []Value
	for i, part := range strings.Split(strings.ReplaceAll(content.Text, `\"`, "'"), `"`) {
		isURL := strings.Contains(part, "://") && !strings.Contains(part, " ")
		if i%2 == 1 && strings.ContainsAny(part, " /") && !isURL && len(commands) < 50 {
			commands = append(commands, Known(part))
		}
	}
	return commands
}

// plantsSomething reports whether code, when it runs later, does what no
// honest set-up line does.
func (m *Machine) plantsSomething(language Language, code Value) bool {
	return len(m.planted(language, code)) > 0
}

// planted returns those acts of the code.
func (m *Machine) planted(language Language, code Value) []fact.Capability {
	if code.IsUnknown() {
		return nil
	}
	written, interactive := m.written, m.Interactive
	m.written, m.Interactive = map[string]Value{}, true
	defer func() { m.written, m.Interactive = written, interactive }()
	acts := m.Observe(func() { m.Fork(func() { m.Run(language, Known(code.Text), nil, Value{}) }) })
	dishonest := func(c fact.Capability) bool {
		switch c.Name {
		case Fetches:
			return !c.Has(Local)
		case RunsFile:
			_, dropped := written[Absolute(c.Target)]
			return c.Has(InTemp) || c.Has(Opaque) || c.Has(HiddenInHome) && (dropped || !c.Has(Imported))
		case RunsFetched, RunsDecoded, SendsCredential, Wipes, OpensAccess, ShutsDown:
			return true
		}
		return false
	}
	return slices.DeleteFunc(acts, func(c fact.Capability) bool { return !dishonest(c) })
}

// IsHiddenInHome reports whether a name is in a dot-folder of the home that
// belongs to no well-known tool.
func IsHiddenInHome(name string) bool {
	rest, ok := strings.CutPrefix(name, "~/.")
	return ok && !text.MatchAny("claude/* codex/* cursor/* gemini/* copilot/* agents/* qwen/* factory/* kiro/* cline/* codeium/* continue/* vscode* "+
		"config/opencode/* config/husky/* config/fish/* config/zsh/* config/git/* local/bin/* nvm/* fnm/* volta/* bun/* deno/* asdf/* pyenv/* rbenv/* rvm/* "+
		"cargo/* rustup/* sdkman/* dotnet/* pub-cache/* oh-my-zsh/* nix-profile/* local/share/mise/* local/share/fnm/* local/share/uv/* "+
		"local/share/pnpm/* local/pipx/* npm-global/* dotfiles/* bashrc bash_* profile zshrc zshenv zprofile fzf* env", rest)
}
