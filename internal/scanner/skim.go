package scanner

import (
	"path"
	"slices"
	"strings"

	"github.com/doorseal/doorseal/internal/fact"
	"github.com/doorseal/doorseal/internal/scanner/adapter"
	"github.com/doorseal/doorseal/internal/scanner/flow"
	"github.com/doorseal/doorseal/internal/source"
	"github.com/doorseal/doorseal/internal/text"
)

func (a *analyser) worldOf(e *adapter.Entry) *flow.World {
	if e.Effort == adapter.Thorough {
		return a.world
	}
	return a.skimming
}

// skimmingWorld is one that only enters the files that are worth it.
func skimmingWorld(tree *source.Tree) *flow.World {
	world := NewWorld(tree)
	world.Enters = worthEntering
	return world
}

func worthEntering(script *flow.Script) bool {
	name := "/" + script.Name
	switch {
	case !source.InProject(script.Name):
		return !text.MatchAny(shellFrameworks, name)
	case text.Match("*/.yarn/*", name) && len(script.Text) > 100<<10 && strings.Contains(script.Text, "yarnpkg"):
		return false // a release of Yarn
	case text.MatchAny("/.github /.vscode /.claude /.cursor /.gemini /.config", path.Dir(name)):
		return true
	}
	return script.Suspect()
}

// shellFrameworks are what start-up files load from installed packages. They are large, and update themselves by downloading.
const shellFrameworks = "*/nvm.sh */bash_completion* */bash-completion/* */.oh-my-zsh/oh-my-zsh.sh */.oh-my-zsh/lib/* */.oh-my-zsh/plugins/* " +
	"*/.oh-my-zsh/tools/* */powerlevel10k/* */.p10k.zsh */p10k-instant-prompt* */.zprezto/* */zinit.zsh */antigen.zsh */.zplug/* */.bash_it/* " +
	"*/.oh-my-bash/* */etc/profile.d/conda.sh */.sdkman/* */.rvm/scripts/* */.asdf/asdf.sh */google-cloud-sdk/* //usr/* //opt/* //nix/*"

// sift reports whether an analysed entry is a fact, and trims what was only skimmed.
func sift(e *adapter.Entry) bool {
	if e.Effort == adapter.Thorough {
		return true
	}
	alarmed := isAlarming(e)
	e.Capabilities = slices.DeleteFunc(e.Capabilities, func(c fact.Capability) bool {
		if alarmed {
			return c.Name == flow.Unread && !flow.IsPastLimit(c) || c.Name == flow.RunsPackage || c.Name == flow.ReadsCredential && e.Has(fact.ShellStart) ||
				c.Has(flow.Missing) && !c.Has(flow.InTemp) && !alarming(e, c)
		}
		return c.Name != flow.RunsFile || c.Target != e.Run.File // which stays sealed
	})
	if !alarmed && len(e.Capabilities) > 0 {
		e.Capabilities[0].Traits = nil
	}
	return alarmed || e.Effort == adapter.Skim
}

func isAlarming(e *adapter.Entry) bool {
	return slices.ContainsFunc(e.Capabilities, func(c fact.Capability) bool { return alarming(e, c) })
}

// alarming picks the capabilities that are worth a rule's time. The bar is higher
// for what a person or a runner starts, where deploying and installing are the job.
func alarming(e *adapter.Entry, c fact.Capability) bool {
	unattended := e.Start != fact.Manual && e.Start != fact.CI
	switch c.Name {
	case flow.RunsDecoded, flow.Wipes, flow.OpensAccess, flow.ReadsMemory:
		return true
	case flow.Unread:
		return flow.IsPastLimit(c) && !c.Has(flow.Outside)
	case flow.KnownBad:
		return !c.Has(flow.Supporting)
	case flow.Conceals:
		return !c.Has(flow.Oversized) || text.MatchAny(".github/* .vscode/* .claude/* ~/.config/*", c.Target)
	case flow.RunsFile:
		return c.Has(flow.Disguised) && !c.Has(flow.Missing) ||
			e.Has(fact.ShellStart) && !c.Has(flow.Imported) && (c.Has(flow.InTemp) || flow.IsHiddenInHome(c.Target) && !c.Has(flow.Missing) && c.Target != e.Run.File)
	case flow.RunsFetched:
		return !c.Has(flow.Local) && (e.Start != fact.Manual || !isInstaller(c) || isEveryday(e.Trigger))
	case flow.SendsCredential:
		return !c.Has(flow.Local) && (c.Attrs["store"] != "" || !c.Has(flow.InHeader) && e.Start != fact.Manual)
	case flow.ReadsCredential:
		return unattended && c.Target != "dotenv" && !e.Has(fact.ShellStart)
	case flow.WritesPersistence, flow.GrabsPrivilege, flow.StartsAgent, flow.ScansSecrets, flow.ListsHoldings, flow.ShutsDown:
		return unattended || c.Has(flow.Implant)
	}
	return false
}

// isInstaller reports whether a download has the looks of a tool's installer.
func isInstaller(c fact.Capability) bool {
	return !c.Has(flow.Plain) && !c.Has(flow.PublicIP) && !c.Has(flow.ViaDeadDrop) && !c.Has(flow.Runtime)
}

// isEveryday reports whether a script or target is one that gets run without being read.
func isEveryday(trigger string) bool {
	name := strings.TrimSuffix(strings.TrimPrefix(trigger, "make "), " script")
	return text.MatchAny("test build dev start all make pytest", strings.TrimPrefix(strings.TrimPrefix(name, "pre"), "post")) || strings.HasPrefix(name, "loading ")
}
