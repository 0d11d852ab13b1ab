package program

import (
	"path"
	"slices"
	"strings"

	"github.com/doorseal/doorseal/internal/fact"
	"github.com/doorseal/doorseal/internal/scanner/flow"
	"github.com/doorseal/doorseal/internal/text"
)

func packageModel(name string) model {
	switch name {
	case "npm", "pnpm", "yarn":
		return packageManager
	case "npx", "bunx", "pnpx":
		return npx
	case "uv", "uvx", "pipx":
		return uv
	case "pip", "pip3":
		return func(c *call) flow.Value { return c.pipInstall(c.args) }
	case "mcp", "fastmcp":
		return serveScript
	case "java":
		return func(c *call) flow.Value {
			if jar := parse(c.args, "-jar").last("-jar"); jar.Text != "" && c.Wrote(jar) {
				return c.RunFile(flow.Other, jar, nil, c.stdin)
			}
			return unmodelled(c)
		}
	case "go":
		return goTool
	case "docker", "podman", "nerdctl":
		return docker
	case "twine", "gem", "cargo":
		return func(c *call) flow.Value {
			if a := parse(c.args, ""); oneOf("upload push publish", a.operand(0).Text) && !a.has("--dry-run") {
				c.Act(flow.Publishes, "package")
			}
			return flow.Derived()
		}
	}
	return nil
}

func packageManager(c *call) flow.Value {
	const valued = "--prefix -C --dir --cwd -w --workspace --filter -F --registry --loglevel"
	a := parseLeading(c.args, valued)
	rest := parse(a.after(1), valued)
	c.chdir(a.last("--prefix -C --dir --cwd"))
	verb := a.operand(0).Text
	if oneOf("dlx exec x", verb) {
		if c.args = a.after(1); verb == "exec" && c.name != "npm" {
			return c.execOrScript(parseLeading(c.args, "").operands)
		}
		return npx(c)
	}
	c.chdir(rest.last("--prefix"))
	const selectors, everywhere = "-w --workspace --filter -F", "-r --recursive --workspaces"
	selected, script := append(a.all(selectors), rest.all(selectors)...), a.operands
	if oneOf("run run-script", verb) {
		script = rest.operands
	}
	if verb == "workspace" { // yarn's spelling
		selected, script = rest.operands[:min(1, len(rest.operands))], rest.after(1)
	}
	if len(selected) > 0 || a.has(everywhere) || rest.has(everywhere) {
		c.inWorkspaces(selected, script)
	}
	switch {
	case oneOf("run run-script", verb):
		return c.packageScript(rest.operands)
	case oneOf("install i ci add rebuild", verb), verb == "" && c.name == "yarn" && len(c.args) == 0:
		for _, spec := range rest.operands {
			c.notePackage("npm", spec)
		}
		if len(rest.operands) == 0 && !rest.has("--ignore-scripts") {
			for event := range strings.FieldsSeq("preinstall install postinstall prepare") {
				c.manifestScript("package.json", flow.KnownAll(event))
			}
		}
	case verb == "publish" && !rest.has("--dry-run"):
		c.Act(flow.Publishes, "package")
	case verb == "whoami":
		c.Act(flow.ChecksToken, "registry.npmjs.org")
	case verb == "access" && strings.HasPrefix(rest.operand(0).Text, "l"), verb == "search" && strings.Contains(texts(a.operands), "maintainer"):
		c.Act(flow.ListsHoldings, "registry.npmjs.org")
	case verb == "token", verb == "config" && strings.Contains(texts(a.operands), "_auth") && rest.operand(0).Text == "get":
		return c.credential("npm")
	case c.name == "npm" && !oneOf("test t start stop restart", verb), c.name == "bun":
	case c.name == "npm" || c.hasPackageScript(verb):
		return c.packageScript(a.operands)
	default: // pnpm and yarn run a dependency's program by its name
		return c.execOrScript(a.operands)
	}
	return flow.Derived()
}

func npx(c *call) flow.Value {
	a := parseLeading(c.args, "-p --package -c --call --registry --prefix")
	specs := a.all("-p --package")
	if len(specs) == 0 && len(a.operands) > 0 {
		specs = a.operands[:1]
	}
	for _, spec := range specs {
		c.notePackage("npm", spec)
	}
	if a.has("-c --call") {
		return c.shell(a.last("-c --call"))
	}
	if len(a.operands) == 0 {
		return flow.Derived()
	}
	if target := a.operand(0); c.IsDir(target) && strings.HasPrefix(target.Text, ".") {
		return c.localPackage(target, a.after(1))
	}
	name, _ := splitSpec(a.operand(0).Text)
	if local := flow.Known("node_modules/.bin/" + path.Base(name)); c.Exists(local) {
		return c.exec(append([]flow.Value{local}, a.after(1)...)...)
	}
	return c.exec(append([]flow.Value{flow.Known(path.Base(name))}, a.after(1)...)...)
}

// splitSpec splits "name@version", "name==version" or "name[extra]>=version".
func splitSpec(spec string) (name, version string) {
	at := strings.IndexAny(spec[min(1, len(spec)):], "@=<>~[") + 1
	if at == 0 {
		return spec, ""
	}
	name, version = spec[:at], spec[at:]
	if _, rest, found := strings.Cut(version, "]"); found {
		version = rest
	}
	return name, strings.TrimPrefix(strings.TrimPrefix(version, "@"), "==")
}

// notePackage notes that a package is fetched and run, or installed.
func (c *call) notePackage(ecosystem string, spec flow.Value) {
	if spec.Text == "" || !spec.IsKnown() || strings.ContainsAny(spec.Text[:1], "./-") {
		return
	}
	name, version := splitSpec(spec.Text)
	if alias, ok := strings.CutPrefix(version, "npm:"); ok {
		name, version = splitSpec(alias)
	}
	act := fact.Capability{Name: flow.RunsPackage, Target: name}
	switch {
	case text.MatchAny("*://* github:* gitlab:* bitbucket:* git@*", spec.Text), ecosystem == "npm" && name[0] != '@' && strings.Contains(name, "/"):
		act.Target, act.Traits, version = spec.Text, []string{flow.FromURL}, ""
	case isExact(version):
	case ecosystem == "npm" && version == "" && c.dependsOn(name):
		act.Traits = []string{flow.Installed}
	default:
		act.Traits, version = []string{flow.Unpinned}, ""
	}
	act.Attrs = flow.Attrs("ecosystem", ecosystem, "version", version, "runner", c.name)
	c.Note(act)
}

func isExact(version string) bool {
	version = strings.TrimPrefix(version, "v")
	return version != "" && version[0] >= '0' && version[0] <= '9' && strings.Contains(version, ".") && !strings.ContainsAny(version, "*x<>|, ")
}

func (c *call) dependsOn(name string) bool {
	if name == "tsc" {
		name = "typescript"
	}
	file, _ := c.nearest("package.json")
	return file != nil && (strings.Contains(file.Text, `"`+name+`":`) || strings.Contains(file.Text, `/`+name+`":`))
}

func uv(c *call) flow.Value {
	const valued = "--from --spec --with -w --python -p --directory --project --package --extra --group --env-file --index --index-url " +
		"--default-index --with-requirements --with-editable --cache-dir --python-preference"
	a := parseLeading(c.args, valued)
	verb := "tool"
	if c.name != "uvx" {
		verb, c.args = a.operand(0).Text, a.after(1)
		if verb == "tool" && len(c.args) > 0 {
			c.args = c.args[1:]
		}
		rest := parseLeading(c.args, valued)
		a = arguments{append(a.options, rest.options...), rest.operands}
	}
	c.chdir(a.last("--directory"))
	for _, spec := range a.all("--from --spec --with -w") {
		c.notePackage("PyPI", spec)
	}
	switch {
	case verb == "pip":
		return c.pipInstall(c.args)
	case verb == "publish":
		c.Act(flow.Publishes, "package")
	case verb == "run" && c.name == "uv" && len(a.operands) > 0:
		switch target := a.operand(0); {
		case a.has("-m --module"):
			return c.pythonModule(target, a.after(1))
		case a.has("--script -s") || strings.Contains(target.Text, "://") || target.Text == "-":
			return c.interpret(flow.Python, a, "")
		}
		return c.execOrScript(a.operands)
	case verb == "tool" || c.name == "pipx" && oneOf("run install", verb):
		if !a.has("--from --spec") {
			c.notePackage("PyPI", a.operand(0))
		}
		if isInterpreter(a.operand(0)) {
			return c.exec(a.operands...)
		}
	}
	return flow.Derived()
}

func (c *call) pipInstall(args []flow.Value) flow.Value {
	if a := parse(args, "-r -c -e -i -t -f --requirement --index-url --extra-index-url --target --python"); a.operand(0).Text == "install" {
		for _, spec := range a.after(1) {
			c.notePackage("PyPI", spec)
		}
	}
	return flow.Derived()
}

// serveScript models the commands of the Python MCP libraries, which take "file.py" or "file.py:object".
func serveScript(c *call) flow.Value {
	for _, arg := range c.args {
		if file, _, _ := strings.Cut(arg.Text, ".py:"); oneOf("run dev", c.args[0].Text) && (file != arg.Text || strings.HasSuffix(file, ".py")) {
			return c.RunFile(flow.Python, arg.With(strings.TrimSuffix(file, ".py")+".py"), nil, c.stdin)
		}
	}
	return flow.Derived()
}

func goTool(c *call) flow.Value {
	a := parseLeading(c.args, "")
	rest := parseLeading(a.after(1), "-tags -ldflags -mod -modfile -C")
	switch target := rest.operand(0); {
	case !oneOf("run install", a.operand(0).Text):
	case strings.Contains(target.Text, "@") && !strings.HasPrefix(target.Text, "/"):
		c.notePackage("Go", target)
	case strings.HasSuffix(target.Text, ".go"):
		c.RunFile(flow.Other, target, rest.after(1), c.stdin)
	}
	return flow.Derived(c.stdin)
}

func docker(c *call) flow.Value {
	const mounts = "-v --volume --mount"
	if len(c.args) == 0 || c.args[0].Text != "run" {
		return flow.Derived()
	}
	a := parseLeading(c.args[1:], mounts+" -e --env --env-file -p --publish --name --network --net -w --workdir -u --user --entrypoint --platform "+
		"--pull --add-host --cap-add --cap-drop --security-opt -l --label -m --memory --cpus --pid --device --gpus --restart --tmpfs --shm-size -h --hostname")
	hostRoot := func(v flow.Value) bool {
		return text.MatchAny("/:* *source=/,* *src=/,*", v.Text) && !strings.HasSuffix(v.Text, ":ro")
	}
	if slices.ContainsFunc(a.all(mounts), hostRoot) || a.has("--privileged") && a.last("--pid").Text == "host" {
		c.Act(flow.GrabsPrivilege, "a container with the host's root")
	}
	if image := a.operand(0); image.IsKnown() && image.Text != "" {
		name, version, pinned := strings.Cut(image.Text, "@")
		if at := strings.LastIndexByte(name, ':'); !pinned && at > strings.LastIndexByte(name, '/') {
			name, version = name[:at], name[at+1:]
		}
		act := fact.Capability{Name: flow.RunsPackage, Target: name}
		if !pinned && !strings.ContainsAny(version, "0123456789") {
			act.Traits, version = []string{flow.Unpinned}, ""
		}
		act.Attrs = flow.Attrs("ecosystem", "OCI", "version", version, "runner", c.name)
		c.Note(act)
	}
	if len(a.operands) > 2 && isInterpreter(a.operand(1)) && strings.HasPrefix(a.operand(2).Text, "-") {
		return c.exec(a.after(1)...)
	}
	return flow.Derived(c.stdin)
}
