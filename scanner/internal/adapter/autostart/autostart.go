// Package autostart reads what Linux desktops and Windows start at login.
package autostart

import (
	"cmp"
	"errors"
	"path"
	"strings"

	"github.com/doorseal/doorseal/internal/doc"
	"github.com/doorseal/doorseal/internal/fspath"
	"github.com/doorseal/doorseal/scanner/internal/adapter"
	"github.com/doorseal/doorseal/scanner/internal/flow"
)

// Adapter describes login items.
var Adapter = adapter.Adapter{Tool: "autostart", Title: "Autostart and the Windows Startup folder", Ignores: adapter.ComesWithSystem, Files: adapter.Files{
	"{~/.config,/etc/xdg}/autostart/*.desktop":                            adapter.Document("INI", doc.INI, desktopEntry),
	"{$APP,$ProgramData}/Microsoft/Windows/Start Menu/Programs/Startup/*": startupFile,
}}

func name(f *adapter.File) string { return strings.TrimSuffix(path.Base(f.Path), path.Ext(f.Path)) }

func desktopEntry(f *adapter.File, root *doc.Node) {
	entry := root.Get("Desktop Entry")
	for _, n := range entry.Members() {
		if strings.EqualFold(n.Key, "Exec") && n.Value != "" {
			e := f.Command(n, "login item "+name(f), n.Value).AsService(name(f))
			e.Run.Code = strings.NewReplacer(`\\`, `\`, `\s`, " ", "%%", "%").Replace(n.Value)
			e.Run.Dir = entry.Get("Path").Text()
		}
	}
}

func startupFile(f *adapter.File) {
	trigger := "login item " + name(f)
	switch fspath.Ext(f.Path) {
	case ".ini":
	case ".lnk":
		target, arguments, ok := shortcut(f.Data)
		if !ok {
			f.Unparseable("LNK", errors.New("it is cut short"))
			return
		}
		e := f.Line(0, trigger, strings.TrimSpace(`"`+target+`" `+arguments)).AsService(name(f))
		e.Run.Language, e.Excerpt = flow.Batch, e.Value
	default:
		f.Code(trigger, cmp.Or(flow.LanguageOf(f.Path), flow.Other)).AsService(name(f))
	}
}
