package git

import (
	"errors"
	"strings"

	"github.com/doorseal/doorseal/internal/doc"
	"github.com/doorseal/doorseal/internal/git/gitconfig"
	"github.com/doorseal/doorseal/internal/redact"
	"github.com/doorseal/doorseal/internal/text"
	"github.com/doorseal/doorseal/scanner/fact"
	"github.com/doorseal/doorseal/scanner/internal/adapter"
	"github.com/doorseal/doorseal/scanner/source"
)

// programs are the keys whose value git hands to a shell in the course of ordinary commands.
const programs = "core.fsmonitor core.sshcommand core.pager core.editor core.askpass core.gitproxy core.alternaterefscommand " +
	"sequence.editor pager.* interactive.difffilter filter.*.clean filter.*.smudge filter.*.process diff.external diff.*.command " +
	"diff.*.textconv merge.*.driver gpg.program gpg.*.program gpg.*.defaultkeycommand remote.*.uploadpack remote.*.receivepack " +
	"uploadpack.packobjectshook gc.recentobjectshook trailer.*.command trailer.*.cmd hook.*.command"

// config reads a config file, and those that it includes, whatever their conditions.
func (r repository) config(f *adapter.File) {
	r.claim(f)
	variables, err := gitconfig.Parse(f.Text)
	for _, v := range variables {
		r.variable(f, v)
	}
	if syntax, ok := errors.AsType[*gitconfig.SyntaxError](err); ok {
		f.Unparseable("git config", &doc.SyntaxError{Line: syntax.Line, Msg: syntax.Error()})
	}
}

func (r repository) variable(f *adapter.File, v gitconfig.Variable) {
	key := v.Key()
	shell, isShell := strings.CutPrefix(v.Value, "!")
	switch {
	case v.Value == "":
	case key == "include.path" || key == "includeif.*.path":
		f.Include(f.Beside(v.Value), r.config)
	case key == "core.hookspath":
		r.hookFolder(f, v, f.Tree.Join(r.workTree, v.Value))
	case key == "init.templatedir":
		r.hookFolder(f, v, f.Tree.Join(r.workTree, v.Value+"/hooks"))
		f.Include(f.Tree.Join(r.workTree, v.Value+"/config"), r.config)
	case text.MatchAny(programs, key):
		if !text.MatchAny("true false yes no on off 0 1", strings.ToLower(v.Value)) {
			r.command(f, v, v.Value)
		}
	case text.MatchAny("credential.helper credential.*.helper", key):
		if !isShell && source.InProject(shell) {
			shell = "git credential-" + shell
		}
		r.command(f, v, shell)
	case key == "submodule.*.update" && isShell:
		r.command(f, v, shell)
	case v.Section == "alias" && isShell, text.MatchAny("difftool.*.cmd mergetool.*.cmd browser.*.cmd man.*.cmd", key):
		r.command(f, v, shell).When(fact.Manual).With(adapter.Incidental)
	case text.MatchAny("remote.*.url remote.*.pushurl submodule.*.url", key):
		r.transport(f, v, v.Value)
	case text.MatchAny("url.*.insteadof url.*.pushinsteadof", key):
		r.transport(f, v, v.Subsection)
		v.Subsection = redact.Text(v.Subsection)
		setting(f, v)
	case text.MatchAny("http.sslverify http.*.sslverify", key) && text.MatchAny("false no off 0", strings.ToLower(v.Value)):
		f.Add(fact.Permission, v.Offset, v.String(), v.Value, "off").Add(fact.TLSOff)
	case key == "safe.directory" && v.Value == "*", text.MatchAny("protocol.allow protocol.*.allow http.proxy core.attributesfile", key):
		setting(f, v)
	}
}

func setting(f *adapter.File, v gitconfig.Variable) *adapter.Entry {
	e := f.Add(fact.Setting, v.Offset, v.String(), v.Value, v.Value)
	e.Set(fact.AttrKey, v.Key())
	return e
}

func (r repository) command(f *adapter.File, v gitconfig.Variable, line string) *adapter.Entry {
	e := f.Line(v.Offset, "git "+v.String(), line).Tagged(fact.GitConfig)
	e.Set(fact.AttrKey, v.Key())
	if r.buried {
		e.Add(fact.Buried)
	}
	return e
}

// transport records the command in a URL of the form "ext::COMMAND".
func (r repository) transport(f *adapter.File, v gitconfig.Variable, url string) {
	if line, ok := strings.CutPrefix(url, "ext::"); ok {
		r.command(f, v, adapter.CommandLine(splitExt(line)))
	}
}

// splitExt splits at blanks, of which "% " is a literal one.
func splitExt(line string) []string {
	words := strings.Fields(strings.ReplaceAll(line, "% ", "\x00"))
	for i, word := range words {
		words[i] = strings.ReplaceAll(word, "\x00", " ")
	}
	return words
}

func (r repository) hookFolder(f *adapter.File, v gitconfig.Variable, dir string) {
	setting(f, v).Add(fact.GitConfig, fact.GitHook)
	r.hooks(f, dir)
}
