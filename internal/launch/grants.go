package launch

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/doorseal/doorseal/internal/config"
	"github.com/doorseal/doorseal/internal/safefile"
	"github.com/doorseal/doorseal/internal/state"
)

// Grants open ways through a sandbox's walls. Each is written as the value of the flag of that name.
type Grants struct {
	Allow, Credential, Publish []string
}

// flags spells the grants as a command line would.
func (g Grants) flags() (flags []string) {
	add := func(flag string, values []string) {
		for _, value := range values {
			flags = append(flags, flag+" "+value)
		}
	}
	add("--allow", g.Allow)
	add("--credential", g.Credential)
	add("--publish", g.Publish)
	return flags
}

const consentVersion = 1

// consent is the stored list of grants that this user has agreed to in one folder.
type consent struct {
	Schema  int      `json:"schema"`
	Project string   `json:"project"`
	Grants  []string `json:"grants"`
}

// WithProject adds what a project's config asks for, as far as a trusted seal covers it, if this user agrees to all
// of it: earlier in this folder, by accept, or when asked.
func (g Grants) WithProject(project string, sealed map[string][]string, accept bool, console Console) (Grants, error) {
	asked := Grants{sealed["allow"], sealed["credential"], sealed["publish"]}
	if len(asked.flags()) == 0 {
		return g, nil
	}
	parsed, err := NewNetwork(asked, console)
	if err != nil {
		return g, fmt.Errorf("%s: %w", config.Name, err)
	}
	for _, credential := range parsed.Credentials {
		if credential.Command != "" {
			return g, fmt.Errorf("%s: credential %s has a command, which only --credential may give", config.Name, credential.Name)
		}
	}
	if agreed, err := agree(project, asked.flags(), accept, console); !agreed || err != nil {
		return g, err
	}
	return Grants{
		slices.Concat(g.Allow, asked.Allow), slices.Concat(g.Credential, asked.Credential), slices.Concat(g.Publish, asked.Publish),
	}, nil
}

// agree asks about the grants that are new to this user, and remembers a yes.
func agree(project string, grants []string, accept bool, console Console) (bool, error) {
	path, err := state.Dir("grants", fmt.Sprintf("%x.json", sha256.Sum256([]byte(project))))
	if err != nil {
		return false, err
	}
	var stored consent
	if err := state.Read(path, consentVersion, &stored); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return false, fmt.Errorf("reading %s: %w", path, err)
	}
	fresh := slices.DeleteFunc(grants, func(grant string) bool { return slices.Contains(stored.Grants, grant) })
	if len(fresh) == 0 {
		return true, nil
	}
	console.Say(config.Name+" asks for:", fresh...)
	if agreed := accept || console.CanAsk() && console.Ask("grants", "Grant this in this folder from now on?"); !agreed {
		console.Say("running without the project's grants: --accept-grants agrees to them")
		return false, nil
	}
	data, err := json.Marshal(consent{consentVersion, project, append(stored.Grants, fresh...)})
	if err != nil {
		return false, err
	}
	return true, safefile.WritePrivate(path, data)
}
