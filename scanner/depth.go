package scanner

import (
	"path"
	"strings"

	"github.com/doorseal/doorseal/internal/text"
	"github.com/doorseal/doorseal/scanner/fact"
	"github.com/doorseal/doorseal/scanner/internal/adapter"
	"github.com/doorseal/doorseal/scanner/internal/catalog"
	"github.com/doorseal/doorseal/scanner/internal/flow"
	"github.com/doorseal/doorseal/scanner/source"
)

func (a *analyser) worldOf(e *adapter.Entry) *flow.World {
	if e.Depth == adapter.Full {
		return a.world
	}
	return a.shallow
}

// shallowWorld is one that only enters the files that are worth it.
func shallowWorld(tree *source.Tree) *flow.World {
	world := catalog.NewWorld(tree)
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
	case text.MatchAny("/.github /.config", path.Dir(name)), catalog.Agents().IsHome(path.Dir(name)):
		return true
	}
	return script.Suspect()
}

// shellFrameworks are what start-up files load from installed packages. They are large, and update themselves by downloading.
const shellFrameworks = "*/nvm.sh */bash_completion* */bash-completion/* */.oh-my-zsh/oh-my-zsh.sh */.oh-my-zsh/lib/* */.oh-my-zsh/plugins/* " +
	"*/.oh-my-zsh/tools/* */powerlevel10k/* */.p10k.zsh */p10k-instant-prompt* */.zprezto/* */zinit.zsh */antigen.zsh */.zplug/* */.bash_it/* " +
	"*/.oh-my-bash/* */etc/profile.d/conda.sh */.sdkman/* */.rvm/scripts/* */.asdf/asdf.sh */google-cloud-sdk/* //usr/* //opt/* //nix/*"

// noteDepth records how far an entry was followed. What a shallow look saw is tentative, but
// for the file that the entry itself is.
func noteDepth(e *adapter.Entry) {
	if e.Depth == adapter.Full {
		return
	}
	e.Add(fact.Shallow)
	if e.Depth == adapter.Incidental {
		e.Add(fact.Incidental).Tentative = true
	}
	for i, c := range e.Capabilities {
		own := !e.Tentative && c.Name == fact.RunsFile && c.Target == e.Run.File
		e.Capabilities[i].Tentative = c.Tentative || !own
	}
}
