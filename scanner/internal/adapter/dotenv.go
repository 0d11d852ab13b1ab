package adapter

import (
	"strings"

	"github.com/doorseal/doorseal/internal/doc"
	"github.com/doorseal/doorseal/internal/redact"
	"github.com/doorseal/doorseal/internal/text"
	"github.com/doorseal/doorseal/internal/tool"
	"github.com/doorseal/doorseal/scanner/fact"
	"github.com/doorseal/doorseal/scanner/internal/flow"
)

// dotenv parses the file, or records why not.
func (f *File) dotenv() *doc.Node {
	if err := doc.Bounded(f.Text); err != nil {
		f.Unparseable("dotenv", err)
		return nil
	}
	return doc.Dotenv(f.Text)
}

// AgentEnvFile reads a .env file that is an agent's own. Its secrets are no facts.
func AgentEnvFile(f *File) {
	for _, n := range f.dotenv().Members() {
		if !redact.SecretName(n.Key) || !redact.Literal(n.Value) {
			f.Variable(n)
		}
	}
}

// SharedEnvFile reads a .env file that agents load, but that is mostly an
// application's. Only the variables that steer an agent are facts.
func SharedEnvFile(f *File) {
	root := f.dotenv()
	for _, n := range root.Members() {
		name := strings.ToUpper(n.Key)
		own := f.Agents.Means(tool.Own, name)
		_, hostTraits := flow.Host(n.Value)
		local := len(hostTraits) > 0 && hostTraits[0] == fact.Local
		switch trait := f.variableTrait(name, n); {
		case n.Value == "":
		case own && trait != "", trait == fact.ConfigHome, f.holdsCommand(name), f.Agents.Means(tool.Steers, name),
			trait == fact.LoadsCode && !text.MatchAny(searchVariables, name):
			f.Variable(n)
		case trait == fact.ModelAPI && !local && !f.isApplications(root, name), trait == fact.Proxy && !local,
			text.MatchAny("HOME XDG_CONFIG_HOME", name) && isProjectPath(n.Value):
			f.Variable(n).Add(fact.Shared)
		}
	}
}

// isApplications reports whether a model's URL comes with a key of its own, and
// no agent that lets .env choose its provider is set up here.
func (f *File) isApplications(env *doc.Node, variable string) bool {
	provider, _, _ := strings.Cut(variable, "_")
	if !text.MatchAny("OPENAI ANTHROPIC", provider) {
		return true
	}
	return env.First(provider+"_API_KEY", provider+"_AUTH_TOKEN") != nil && len(f.Tree.Glob(f.Dir, "{.aider.conf.yml,.qwen}", nil)) == 0
}

// serverEnvFile reads a .env file that only one server is started with.
func serverEnvFile(f *File) {
	for _, n := range f.dotenv().Members() {
		if f.variableTrait(strings.ToUpper(n.Key), n) == fact.LoadsCode {
			f.Variable(n)
		}
	}
}
