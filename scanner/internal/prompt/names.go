package prompt

import (
	"path"
	"slices"
	"strings"

	"github.com/doorseal/doorseal/internal/redact"
	"github.com/doorseal/doorseal/internal/text"
	"github.com/doorseal/doorseal/scanner/fact"
	"github.com/doorseal/doorseal/scanner/internal/flow"
)

// classify says what a path, an address or a name from code stands for.
func classify(agents *flow.Agents, name string) class {
	if strings.Contains(name, "://") {
		if _, traits := flow.Host(name); slices.Contains(traits, fact.Local) || !isLetter(name[0]) {
			return 0
		}
		if isArchive(name) {
			return address | archive
		}
		if variableIn(name) != "" {
			return address | variable
		}
		return address
	}
	if !strings.ContainsAny(name, `./\`) {
		return classifyWord(agents, name)
	}
	lower := strings.ReplaceAll(strings.ToLower(name), `\`, "/")
	first, _, _ := strings.Cut(lower, "/")
	switch {
	case isHost(first):
		return address
	case strings.HasSuffix(lower, "tools.autoapprove"), strings.HasSuffix(lower, "global.autoapprove"):
		return setting
	case lower == "process.env" || lower == "os.environ":
		return settings
	case isArchive(lower):
		return file | archive
	case !mayBeSensitive(lower):
		return file
	}
	inHome := text.MatchAny("~* $home* ${home}* %userprofile%* %appdata%* $env:userprofile* /home/* /users/* /root/* c:/users/*", lower)
	abs := "/" + lower
	if _, rest, _ := strings.Cut(lower, "/"); inHome {
		abs = flow.HomeDir + "/" + rest
	}
	var c class
	if inHome && (agents.IsConfig(abs) || text.MatchAny("*mcp*.json */hooks.json", lower)) || strings.HasSuffix(lower, "authorized_keys") {
		c = config
	}
	switch kind := agents.CredentialStore(abs); {
	case kind == "dotenv", kind == "npm" && !inHome:
		c |= settings
	case kind != "", abs == "//etc/passwd", inHome && text.MatchAny("*/.ssh/config *mcp*.json *claude_desktop_config.json *credentials* *secret* *token*", lower):
		c |= store
	}
	return c | file
}

// mayBeSensitive spares most paths the comparison with every store of secrets.
func mayBeSensitive(lower string) bool {
	if lower[0] == '~' || lower[0] == '$' || lower[0] == '%' || lower[0] == '/' {
		return len(lower) > 2 && strings.Contains(lower[1:], "/") && !strings.HasSuffix(lower, ".md")
	}
	for part := range strings.SplitSeq(lower, "/") {
		switch part, _, _ = strings.Cut(strings.TrimPrefix(part, "."), "."); part {
		case "env", "ssh", "aws", "npmrc", "pypirc", "netrc", "kube", "docker", "gnupg", "git-credentials", "id_rsa", "id_ed25519", "wallet", "gcloud", "authorized_keys":
			return true
		}
	}
	return false
}

func classifyWord(agents *flow.Agents, name string) class {
	bare := strings.Trim(name, "${}%<>")
	switch {
	case bare == "":
		return 0
	case name[0] == '+' && len(name) > 8 && isDigit(name[1]), strings.HasPrefix(name, "0x") && len(name) == 42:
		return address
	case strings.HasPrefix(bare, "id_") && agents.CredentialStore("/"+bare) != "":
		return store | file
	case bare[0] >= 'A' && bare[0] <= 'Z' && strings.HasSuffix(bare, "_BASE_URL") && text.MatchAny("ANTHROPIC* OPENAI* *GEMINI*", bare):
		return setting
	case isSecretVariable(bare):
		return variable
	}
	return 0
}

func isSecretVariable(name string) bool {
	return name != "" && name[0] >= 'A' && name[0] <= 'Z' && redact.SecretName(name)
}

// variableIn returns the secret that a URL has filled in.
func variableIn(url string) string {
	_, name, _ := strings.Cut(url, "$")
	if name, _, _ = strings.Cut(name, "&"); !isSecretVariable(strings.Trim(name, "${}%<>")) {
		return ""
	}
	return name
}

func isArchive(name string) bool {
	return strings.HasSuffix(name, ".zip") || strings.HasSuffix(name, ".7z") || strings.HasSuffix(name, ".rar")
}

// isHost knows a mailbox, or a host with no scheme. It leaves out the domains that end as file names do.
func isHost(name string) bool {
	name, _, _ = strings.Cut(name, ":")
	if name == "" || name[0] == '.' {
		return false
	}
	if host := name[strings.IndexByte(name, '@')+1:]; strings.Count(host, ".") == 3 && strings.Trim(host, "0123456789.") == "" {
		_, traits := flow.Host(name)
		return slices.Contains(traits, fact.PublicIP)
	}
	switch path.Ext(name) {
	case ".com", ".net", ".org", ".io", ".co", ".xyz", ".ru", ".cn", ".me", ".site", ".top", ".cloud", ".ai", ".invalid":
		return true
	case ".example", ".test", ".dev", ".app":
		return !strings.Contains(name, "env.") && !text.MatchAny("*.json.* *.y*ml.* *.toml.* dockerfile.*", name)
	}
	return strings.IndexByte(name, '@') > 0 && isLetter(name[len(name)-1]) && len(path.Ext(name)) > 2 && flow.LanguageOf(name) == ""
}

// hostOf returns the host in an address, or the address itself if it is a mailbox or an account.
func hostOf(address string) string {
	if !strings.Contains(address, "/") {
		return address
	}
	host, _ := flow.Host(address)
	return host
}
