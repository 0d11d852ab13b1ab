package main

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/doorseal/doorseal/internal/config"
	"github.com/doorseal/doorseal/internal/safefile"
	"github.com/doorseal/doorseal/internal/text"
	"github.com/doorseal/doorseal/internal/xdg"
)

// consent is the stored list of grants that this user has agreed to in one folder.
type consent struct {
	Schema  int      `json:"schema"`
	Project string   `json:"project"`
	Grants  []string `json:"grants"`
}

// addGrants adds the project's sealed grants to the flags, if this user agrees to all of them.
func (n *networkFlags) addGrants(project string) error {
	asked := networkFlags{allow: n.sealedGrants["allow"], credential: n.sealedGrants["credential"], publish: n.sealedGrants["publish"]}
	parsed, err := asked.parse()
	if err != nil {
		return fmt.Errorf("%s: %w", config.Name, err)
	}
	for _, credential := range parsed.credentials {
		if credential.Command != "" {
			return fmt.Errorf("%s: credential %s has a command, which only --credential may give", config.Name, credential.Name)
		}
	}
	var grants []string
	for _, kind := range []string{"allow", "credential", "publish"} {
		for _, value := range n.sealedGrants[kind] {
			grants = append(grants, "--"+kind+" "+value)
		}
	}
	if len(grants) == 0 {
		return nil
	}
	agreed, err := n.agree(project, grants)
	if agreed {
		n.allow, n.credential, n.publish = append(n.allow, asked.allow...), append(n.credential, asked.credential...), append(n.publish, asked.publish...)
	}
	return err
}

// agree asks about the grants that are new to this user, and remembers a yes.
func (n *networkFlags) agree(project string, grants []string) (bool, error) {
	state, err := xdg.State()
	if err != nil {
		return false, err
	}
	path, stored := filepath.Join(state, "grants", fmt.Sprintf("%x.json", sha256.Sum256([]byte(project)))), consent{}
	data, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(data, &stored)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return false, fmt.Errorf("reading %s: %w", path, err)
	}
	fresh := slices.DeleteFunc(grants, func(grant string) bool { return slices.Contains(stored.Grants, grant) })
	if len(fresh) == 0 {
		return true, nil
	}
	fmt.Fprintf(os.Stderr, "doorseal: %s asks for:\n", config.Name)
	for _, grant := range fresh {
		fmt.Fprintln(os.Stderr, " ", text.Visible(grant))
	}
	agreed := n.acceptGrants || isTerminal(os.Stdin) && isTerminal(os.Stderr) && ask(os.Stdin, "grants", "Grant this in this folder from now on?")
	if !agreed {
		fmt.Fprintln(os.Stderr, "doorseal: running without the project's grants: --accept-grants agrees to them")
		return false, nil
	}
	if data, err = json.Marshal(consent{1, project, append(stored.Grants, fresh...)}); err != nil {
		return false, err
	}
	return true, safefile.WritePrivate(path, data)
}
