package adapter

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/doorseal/doorseal/internal/redact"
	"github.com/doorseal/doorseal/scanner/fact"
)

// launchOf returns how a server is started, or else reached, or nil. A proxy that
// was put in front of it by hand is left out, as one from "mcp wrap" is.
func launchOf(run *Run, requests []serverRequest) *fact.Launch {
	launch := &fact.Launch{}
	if run != nil {
		launch.Argv, launch.Dir, launch.Env = run.Argv, run.Dir, run.Env
	}
	if command, ok := proxied(launch.Argv); ok && strings.TrimSuffix(path.Base(launch.Argv[0]), ".exe") == "doorseal" {
		launch.Argv = command
	}
	if len(launch.Argv) == 0 {
		if len(requests) == 0 {
			return nil
		}
		launch = &fact.Launch{URL: requests[0].url.Value, Headers: Variables(requests[0].headers)}
	}
	return launch
}

// launchDigest covers all of a launch but literal secrets.
func launchDigest(launch *fact.Launch) string {
	parts := []string{launch.URL, launch.Dir, redact.Text(CommandLine(launch.Argv))}
	for _, values := range []map[string]string{launch.Env, launch.Headers} {
		for _, name := range slices.Sorted(maps.Keys(values)) {
			parts = append(parts, name, redact.Field(name, strings.TrimPrefix(values[name], "Bearer ")))
		}
	}
	return fact.Digest(parts...)[:32]
}
