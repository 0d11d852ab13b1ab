package copilot

import (
	"cmp"

	"github.com/doorseal/doorseal/internal/fact"
	"github.com/doorseal/doorseal/internal/scanner/adapter"
	"github.com/doorseal/doorseal/internal/scanner/doc"
)

const cache = "{{~/.cache,$XDG_CACHE_HOME,~/Library/Caches,~/AppData/Local,$LOCALAPPDATA}/copilot,$COPILOT_CACHE_HOME}"

func cachedTools(f *adapter.File, root *doc.Node) {
	f.Tools(cmp.Or(root.Get("serverName").Text(), "unnamed"), root, fact.Cached)
}
