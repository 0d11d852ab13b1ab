package git

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/doorseal/doorseal/internal/git/gitconfig"
	"github.com/doorseal/doorseal/internal/text"
)

// A Setting is a variable of git's config, and where it comes from.
type Setting struct {
	gitconfig.Variable
	// Local is set if it stands in the repository's own config file.
	Local bool
	// Users is set if it comes from the user or the system, and so the project cannot have chosen it.
	Users bool
}

// A Config holds settings in the order that git reads them.
type Config []Setting

// Get returns the setting that counts for a name such as "filter.lfs.clean", or an empty one.
func (c Config) Get(name string) Setting {
	for _, s := range slices.Backward(c) {
		if strings.HasSuffix(name, s.Name) && s.String() == name {
			return s
		}
	}
	return Setting{}
}

// Config returns what git would read here: the system's, the user's and the repository's files, and all that they include.
func (r *Repo) Config() Config { return r.config() }

// ConfigOf is [Repo.Config] for another git folder in the project, such as a submodule's.
func (r *Repo) ConfigOf(gitDir string) Config { return newRepo(r.root, r.root, gitDir).Config() }

func (r *Repo) readConfig() Config {
	c := configReader{repo: r, local: filepath.Join(r.commonDir, "config"), room: 100}
	if !isTrue(os.Getenv("GIT_CONFIG_NOSYSTEM")) {
		c.read(cmp.Or(os.Getenv("GIT_CONFIG_SYSTEM"), os.Getenv("DOORSEAL_SYSTEM_ROOT")+"/etc/gitconfig"), true)
	}
	if global, set := os.LookupEnv("GIT_CONFIG_GLOBAL"); set {
		c.read(global, true)
	} else {
		c.read(userFile("config"), true)
		c.read(expandHome("~/.gitconfig"), true)
	}
	c.read(c.local, false)
	if isTrue(c.all.Get("extensions.worktreeconfig").Value) {
		c.read(filepath.Join(r.gitDir, "config.worktree"), false)
	}
	count, _ := strconv.Atoi(os.Getenv("GIT_CONFIG_COUNT")) // it is seldom set
	for i := range min(count, 1000) {
		section, rest, _ := strings.Cut(os.Getenv("GIT_CONFIG_KEY_"+strconv.Itoa(i)), ".")
		dot := strings.LastIndexByte(rest, '.')
		c.all = append(c.all, Setting{Users: true, Variable: gitconfig.Variable{
			Section: strings.ToLower(section), Subsection: rest[:max(dot, 0)], Name: strings.ToLower(rest[dot+1:]),
			Value: os.Getenv("GIT_CONFIG_VALUE_" + strconv.Itoa(i)),
		}})
	}
	return c.all
}

type configReader struct {
	repo  *Repo
	local string
	all   Config
	// room is how many more files may be read, since includes can go in circles.
	room int
}

func (c *configReader) read(file string, users bool) {
	if c.room--; c.room < 0 || !filepath.IsAbs(file) {
		return
	}
	variables := variablesOf(file)
	users = users && len(variables) > 0 && c.repo.outside(file)
	for _, v := range variables {
		c.all = append(c.all, Setting{v, file == c.local, users})
		if v.Key() == "include.path" || v.Key() == "includeif.*.path" && c.holds(v.Subsection, file) {
			c.read(beside(filepath.Dir(file), expandHome(v.Value)), users)
		}
	}
}

func variablesOf(file string) []gitconfig.Variable {
	const largest = 4 << 20
	if info, err := os.Stat(file); err != nil || info.Size() > largest {
		return nil
	}
	variables, _ := gitconfig.Parse(text.Decode([]byte(readText(file)))) // git itself tells what is wrong with it
	return variables
}

// holds judges the condition of an include in file.
func (c *configReader) holds(condition, file string) bool {
	kind, glob, _ := strings.Cut(condition, ":")
	if strings.HasSuffix(glob, "/") {
		glob += "**"
	}
	if strings.Count(glob, "*") > mostStars {
		return false
	}
	switch kind {
	case "onbranch":
		branch, ok := strings.CutPrefix(c.repo.Branch(), "refs/heads/")
		return ok && doublestar.MatchUnvalidated(glob, branch)
	case "hasconfig":
		glob, ok := strings.CutPrefix(glob, "remote.*.url:")
		return ok && slices.ContainsFunc(variablesOf(c.local), func(v gitconfig.Variable) bool {
			return v.Key() == "remote.*.url" && doublestar.MatchUnvalidated(glob, v.Value)
		})
	case "gitdir", "gitdir/i":
		if glob = expandHome(glob); strings.HasPrefix(glob, "./") {
			glob = filepath.Dir(file) + glob[1:]
		} else if !filepath.IsAbs(glob) {
			glob = "**/" + glob
		}
		// The pattern may name the folder through a link, as where the home is one.
		start, rest := doublestar.SplitPattern(filepath.ToSlash(glob))
		if resolved, err := filepath.EvalSymlinks(start); err == nil && filepath.IsAbs(start) {
			glob = filepath.Join(resolved, rest)
		}
		dir := c.repo.gitDir
		if kind == "gitdir/i" {
			glob, dir = strings.ToLower(glob), strings.ToLower(dir)
		}
		return doublestar.MatchUnvalidated(filepath.ToSlash(glob), filepath.ToSlash(dir))
	}
	return false
}

// outside reports whether a file exists, and lies outside the project both as named and behind its links.
func (r *Repo) outside(file string) bool {
	resolved, err := filepath.EvalSymlinks(file)
	project := filepath.Join(r.root, r.prefix) + string(filepath.Separator)
	return err == nil && !strings.HasPrefix(filepath.Clean(file), project) && !strings.HasPrefix(resolved, project)
}

// Everywhere returns the patterns that git reads for every repository: those of "ignore" or of "attributes".
// It reports whether the user chose their file. If not, the text may be that of any file on this machine.
func (r *Repo) Everywhere(kind string) (patterns string, users bool) {
	file, users := userFile(kind), true
	if s := r.Config().Get(map[string]string{"ignore": "core.excludesfile", "attributes": "core.attributesfile"}[kind]); s.Name != "" {
		file, users = beside(r.root, expandHome(s.Value)), s.Users
	}
	patterns = strings.TrimPrefix(readText(file), "\ufeff")
	return patterns, users && patterns != "" && r.outside(file)
}

// SystemAttributes returns the attributes that git reads before all others.
func SystemAttributes() string {
	if isTrue(os.Getenv("GIT_ATTR_NOSYSTEM")) {
		return ""
	}
	return readText(os.Getenv("DOORSEAL_SYSTEM_ROOT") + "/etc/gitattributes")
}

// userFile returns where git looks by default for one of this user's files.
func userFile(name string) string {
	dir := os.Getenv("XDG_CONFIG_HOME")
	if !filepath.IsAbs(dir) {
		dir = expandHome("~/.config")
	}
	return filepath.Join(dir, "git", name)
}

func expandHome(path string) string {
	if home, err := os.UserHomeDir(); err == nil && strings.HasPrefix(path, "~/") {
		return home + path[1:]
	}
	return path
}

func isTrue(value string) bool { return text.MatchAny("true yes on 1", strings.ToLower(value)) }
