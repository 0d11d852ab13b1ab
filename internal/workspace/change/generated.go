package change

import (
	"slices"
	"strings"

	"github.com/doorseal/doorseal/internal/text"
)

// The usual names of what tools write, where git ignores them.
const (
	caches = "node_modules site-packages .venv venv .tox .nox .gradle .*cache __pycache__ *.egg-info " +
		".turbo .terraform *.pyc *.tsbuildinfo .coverage .DS_Store"
	builds = BuildFolders + " bin *.o *.a *.so *.class *.log coverage.*"

	// BuildFolders are where builds and tests put their output.
	BuildFolders = "build dist target out obj coverage htmlcov .next .nuxt .svelte-kit _build cmake-build-*"
)

// Cached reports whether an ignored path is an installed package or a tool's cache, where nobody puts their own files.
func Cached(name string) bool { return hasPart(name, caches) }

// Generated reports whether an ignored path is [Cached], or the output of a build or a test.
func Generated(name string) bool { return Cached(name) || hasPart(name, builds) }

func hasPart(name, patterns string) bool {
	return slices.ContainsFunc(strings.Split(name, "/"), func(part string) bool { return text.MatchAny(patterns, part) })
}
