//go:build linux

package main

import (
	"testing"

	"github.com/doorseal/doorseal/internal/advisory/advisorytest"
)

func TestWatchSeesPackages(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	d.write("app/requirements/base.txt", "squat==1.0\n")
	d.write("app/web/index.js", "")
	w := d.watch("--home", "app")

	d.write("app/web/package-lock.json", `{"packages": {"node_modules/@ctrl/tinycolor": {"version": "4.1.1"}}}`)
	w.expect("tinycolor 4.1.1")
	d.write("app/web/package-lock.json", `{"packages": {"node_modules/@ctrl/tinycolor": {"version": "4.1.2"}}}`)
	w.expect("tinycolor 4.1.2")
	d.write("app/requirements/dev.txt", "litellm==1.82.7\n")
	w.expect("litellm 1.82.7")
	d.write("home/.cache/uv/archive-v0/a/litellm-1.82.8.dist-info/METADATA", "")
	w.expect("litellm 1.82.8")
	d.sh("doorseal db import '" + advisorytest.Zip(t, advisorytest.Record{ID: "MAL-1", Ecosystem: "PyPI", Name: "squat", Introduced: "0"}) + "'")
	w.expect("squat 1.0")
	w.stop()
}
