package program

import (
	"path"
	"strings"

	"github.com/doorseal/doorseal/internal/doc"
	"github.com/doorseal/doorseal/internal/text"
	"github.com/doorseal/doorseal/scanner/internal/flow"
)

// inWorkspaces runs a package script in each package of a monorepo that a selector
// names, by its name or its folder. With no selector, it runs in all of them.
func (c *call) inWorkspaces(selectors, argv []flow.Value) flow.Value {
	root := c.TreeName(c.Dir().Text)
	for _, manifest := range c.Tree.Glob(root, "{*,*/*}/package.json", nil) {
		dir := flow.Absolute(path.Dir(manifest))
		selected := len(selectors) == 0
		for _, selector := range selectors {
			pattern := strings.Trim(selector.Text, "./^{}")
			selected = selected || text.Match("*/"+pattern, dir) || text.Match("*/"+pattern, "/"+c.manifestField(flow.Absolute(manifest), "name"))
		}
		if selected && !strings.Contains(dir, "/node_modules/") && c.Spend(20) {
			c.Fork(func() {
				c.Chdir(flow.Known(dir))
				c.packageScript(argv)
			})
		}
	}
	return flow.Derived()
}

// localPackage runs the programs of a package that is a folder of the project.
func (c *call) localPackage(dir flow.Value, args []flow.Value) flow.Value {
	manifest := flow.Known(path.Join(dir.Text, "package.json"))
	if c.Exists(manifest) {
		bin := c.document(c.open(manifest), doc.JSON).Get("bin")
		for _, program := range append([]*doc.Node{bin}, bin.Members()...) {
			if program.Text() != "" {
				c.RunFile(flow.JavaScript, flow.Known(path.Join(dir.Text, program.Value)), args, c.stdin)
			}
		}
	}
	return c.RunFile(flow.JavaScript, c.module(dir), args, c.stdin)
}
