package git

import (
	"strings"

	"github.com/doorseal/doorseal/internal/fact"
	"github.com/doorseal/doorseal/internal/redact"
	"github.com/doorseal/doorseal/internal/scanner/adapter"
	"github.com/doorseal/doorseal/internal/source"
	"github.com/doorseal/doorseal/internal/text"
)

// programs are the keys whose value git hands to a shell in the course of ordinary commands.
const programs = "core.fsmonitor core.sshcommand core.pager core.editor core.askpass core.gitproxy core.alternaterefscommand " +
	"sequence.editor pager.* interactive.difffilter filter.*.clean filter.*.smudge filter.*.process diff.external diff.*.command " +
	"diff.*.textconv merge.*.driver gpg.program gpg.*.program gpg.*.defaultkeycommand remote.*.uploadpack remote.*.receivepack " +
	"uploadpack.packobjectshook gc.recentobjectshook trailer.*.command trailer.*.cmd hook.*.command"

// config reads a config file, and those that it includes, whatever their conditions.
func (r repository) config(f *adapter.File) {
	r.claim(f)
	variables, err := parse(f.Text)
	for _, v := range variables {
		r.variable(f, v)
	}
	if err != nil {
		f.Unparseable("git config", err)
	}
}

func (r repository) variable(f *adapter.File, v variable) {
	key := v.key()
	shell, isShell := strings.CutPrefix(v.value, "!")
	switch {
	case v.value == "":
	case key == "include.path" || key == "includeif.*.path":
		f.Include(f.Beside(v.value), r.config)
	case key == "core.hookspath":
		r.hookFolder(f, v, f.Tree.Join(r.workTree, v.value))
	case key == "init.templatedir":
		r.hookFolder(f, v, f.Tree.Join(r.workTree, v.value+"/hooks"))
		f.Include(f.Tree.Join(r.workTree, v.value+"/config"), r.config)
	case text.MatchAny(programs, key):
		if !text.MatchAny("true false yes no on off 0 1", strings.ToLower(v.value)) {
			r.command(f, v, v.value)
		}
	case text.MatchAny("credential.helper credential.*.helper", key):
		if !isShell && source.InProject(shell) {
			shell = "git credential-" + shell
		}
		r.command(f, v, shell)
	case key == "submodule.*.update" && isShell:
		r.command(f, v, shell)
	case v.section == "alias" && isShell, text.MatchAny("difftool.*.cmd mergetool.*.cmd browser.*.cmd man.*.cmd", key):
		r.command(f, v, shell).When(fact.Manual).With(adapter.Glance)
	case text.MatchAny("remote.*.url remote.*.pushurl submodule.*.url", key):
		r.transport(f, v, v.value)
	case text.MatchAny("url.*.insteadof url.*.pushinsteadof", key):
		r.transport(f, v, v.subsection)
		v.subsection = redact.Text(v.subsection)
		setting(f, v)
	case text.MatchAny("http.sslverify http.*.sslverify", key) && text.MatchAny("false no off 0", strings.ToLower(v.value)):
		f.Add(fact.Permission, v.offset, v.String(), v.value, "off").Add(fact.TLSOff)
	case key == "safe.directory" && v.value == "*", text.MatchAny("protocol.allow protocol.*.allow http.proxy core.attributesfile", key):
		setting(f, v)
	}
}

func setting(f *adapter.File, v variable) *adapter.Entry {
	e := f.Add(fact.Setting, v.offset, v.String(), v.value, v.value)
	e.Set("key", v.key())
	return e
}

func (r repository) command(f *adapter.File, v variable, line string) *adapter.Entry {
	e := f.Line(v.offset, "git "+v.String(), line).Tagged(fact.GitConfig)
	e.Set("key", v.key())
	if r.buried {
		e.Add(fact.Buried)
	}
	return e
}

// transport records the command in a URL of the form "ext::COMMAND".
func (r repository) transport(f *adapter.File, v variable, url string) {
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

func (r repository) hookFolder(f *adapter.File, v variable, dir string) {
	setting(f, v).Add(fact.GitConfig, fact.GitHook)
	r.hooks(f, dir)
}
