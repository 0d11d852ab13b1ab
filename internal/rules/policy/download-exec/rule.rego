# METADATA
# title: code is fetched from the network and run
# custom:
#   severity: high
#   fix: remove it if you did not add it; otherwise keep a reviewed copy of the script in the project and run that
#   infection: true
package doorseal.rules.download_exec

import data.doorseal.lib

findings contains lib.act(a, severity(a), sprintf("runs code that it fetches from %s", [a.target])) if {
	some a in input.acts["runs-fetched"]
	not routine(a)
}

# Workflows and guides install their tools this way all the time.
routine(a) if {
	not lib.unattended(a.fact)
	not "public-ip" in a.traits
}

# An installer lets a variable name a mirror. It is judged by the host that it uses otherwise.
routine(a) if {
	a.fact.start == "install"
	"unknown-host" in a.traits
	"saved" in a.traits
	some c in a.fact.capabilities
	c.name == a.name
	c.chain == a.chain
	not "unknown-host" in c.traits
}

severity(a) := "high" if {
	"plain" in a.traits
} else := "medium" if {
	lib.within(a.target, vendors)
} else := "medium" if {
	regex.match(vendors_on_github, lower(a.attrs.url))
} else := "medium" if {
	# Anyone can publish on these hosts, so a piped script is only let through where someone asked for a set-up.
	lib.within(a.target, {"github.com", "raw.githubusercontent.com", "gitlab.com"})
	a.target != "gist.github.com"
	set_up(a)
} else := "critical" if {
	"startup" in a.fact.traits
} else := "high"

set_up(a) if a.fact.start != "auto"

set_up(a) if "in-container" in a.fact.traits

set_up(a) if regex.match(`/releases/(latest/)?download/`, a.attrs.url)

vendors := {
	"astral.sh", "rustup.rs", "rust-lang.org", "bun.sh", "bun.com", "deno.land", "deno.com", "nodejs.org", "nodesource.com", "pnpm.io",
	"yarnpkg.com", "get.volta.sh", "fnm.vercel.app", "registry.npmjs.org", "python-poetry.org", "bootstrap.pypa.io", "pyenv.run", "python.org",
	"pixi.sh", "pdm-project.org", "micro.mamba.pm", "anaconda.com", "go.dev", "golang.org", "golangci-lint.run", "dl.google.com",
	"sdk.cloud.google.com", "mise.run", "mise.jdx.dev", "get.sdkman.io", "get.rvm.io", "getcomposer.org", "dot.net", "aka.ms", "microsoft.com",
	"get.docker.com", "download.docker.com", "nixos.org", "determinate.systems", "install.lix.systems", "jetify.com", "jetpack.io", "direnv.net",
	"just.systems", "taskfile.dev", "starship.rs", "ohmyz.sh", "brew.sh", "claude.ai", "claude.com", "cursor.com", "opencode.ai", "chatgpt.com",
	"ollama.com", "ollama.ai", "fly.io", "get.pulumi.com", "hashicorp.com", "opentofu.org", "get.helm.sh", "k8s.io", "get.k3s.io", "tailscale.com",
	"awscli.amazonaws.com", "cli.github.com", "cli.doppler.com", "sentry.io", "foundry.paradigm.xyz", "haskell.org", "julialang.org", "ziglang.org",
	"swift.org", "apt.llvm.org", "moonrepo.dev", "get.nexte.st", "wasmtime.dev", "rustwasm.github.io", "get.trunk.io", "duckdb.org",
	"clickhouse.com", "get.scoop.sh", "chocolatey.org", "temporal.download", "dl.dagger.io", "tur.so", "atlasgo.sh", "get.maestro.mobile.dev",
	"coderabbit.ai", "gh.io", "services.gradle.org", "repo.maven.apache.org", "sh.jbang.dev", "get.symfony.com", "railway.com", "viteplus.dev",
	"sentry-cdn.com", "binaries.prisma.sh", "cypress.io", "playwright.dev",
}

vendors_on_github := concat("", [
	`^https://(raw\.githubusercontent|github)\.com/(homebrew|nvm-sh|ohmyzsh|golangci|helm|astral-sh|oven-sh|denoland|jdx|cargo-bins|anchore|`,
	`aquasecurity|trufflesecurity|gitleaks|rhysd|reviewdog|cli|github|microsoft|dotnet|azure|google|aws|docker|kubernetes[a-z-]*|k3d-io|tilt-dev|`,
	`pyenv|rbenv|asdf-vm|conda-forge|casey|go-task|evilmartians|j178|jqlang|mikefarah|koalaman|mvdan|anthropics|openai|junegunn|ajeetdsouza)/[^.]`,
])
