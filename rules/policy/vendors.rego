# Who publishes installers that are piped to a shell, for acts that name a host and a URL.
package doorseal.vendors

import data.doorseal.lib

known(a) if lib.within(a.target, _domains)

known(a) if regex.match(_on_github, lower(a.attrs.url))

_domains := {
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
	"sentry-cdn.com", "binaries.prisma.sh", "cypress.io", "playwright.dev", "googlechromelabs.github.io",
}

_on_github := concat("", [
	`^https://(raw\.githubusercontent|github)\.com/(homebrew|nvm-sh|ohmyzsh|golangci|helm|astral-sh|oven-sh|denoland|jdx|cargo-bins|anchore|`,
	`aquasecurity|trufflesecurity|gitleaks|rhysd|reviewdog|cli|github|microsoft|dotnet|azure|google|aws|docker|kubernetes[a-z-]*|k3d-io|tilt-dev|`,
	`pyenv|rbenv|asdf-vm|conda-forge|casey|go-task|evilmartians|j178|jqlang|mikefarah|koalaman|mvdan|anthropics|openai|junegunn|ajeetdsouza)/[^.]`,
])
