package copilot

import (
	"cmp"

	"github.com/doorseal/doorseal/internal/doc"
	"github.com/doorseal/doorseal/scanner/fact"
	"github.com/doorseal/doorseal/scanner/internal/adapter"
)

const cache = "{{~/.cache,$XDG_CACHE_HOME,~/Library/Caches,~/AppData/Local,$LOCALAPPDATA}/copilot,$COPILOT_CACHE_HOME}"

func cachedTools(f *adapter.File, root *doc.Node) {
	f.Tools(cmp.Or(root.Get("serverName").Text(), "unnamed"), root, fact.Cached)
}
