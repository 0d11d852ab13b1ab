package fact

// Traits of commands and servers.
const (
	Startup = "startup" // fires when a folder or session opens, before anyone acts
	Hook    = "hook"    // an agent's hook
	Task    = "task"    // an editor's task
	Hidden  = "hidden"  // set to run without showing itself
	Code    = "code"    // a file that the tool loads as code, with no entry naming it
	Remote  = "remote"  // reached over the network, not started
	Program = "program" // a setting that names the program to use for a job

	Service     = "service"       // started by the system: a unit, a launch agent, a cron job, a login item
	ShellStart  = "shell-startup" // read by every new shell
	GitHook     = "git-hook"      // run by git on an event, directly or through a hook manager
	GitConfig   = "git-config"    // named by a key of git's config, which the attribute "key" holds
	Buried      = "buried"        // in a bare repository among the project's files
	InContainer = "in-container"  // holds inside a dev container, not on the host
	Routine     = "routine"       // part of building or testing, which agents do as a matter of course
	Escapes     = "escapes"       // an expression in a build file that reaches for its interpreter's internals
	Optional    = "optional"      // of a package: the install goes on if it fails
)

// Traits of workflow steps.
const (
	SelfHosted   = "self-hosted"
	HoldsSecrets = "holds-secrets"
	AllSecrets   = "all-secrets" // is handed every secret of the repository
	Injectable   = "injectable"  // a stranger's text is pasted into its code
)

// Traits of permissions. A narrow grant has none.
const (
	ApprovalsOff = "approvals-off" // no action needs approval
	FewApprovals = "few-approvals" // approvals are off, short of a sandbox or of shell commands
	SandboxOff   = "sandbox-off"
	AnyCommand   = "any-command" // every shell command is allowed
	AutoEnable   = "auto-enable" // servers start, or their tools run, unasked
	AutoTasks    = "auto-tasks"  // folder-open tasks run unasked
	HooksOff     = "hooks-off"
	LogsPrompts  = "logs-prompts" // telemetry includes the conversation
	TLSOff       = "tls-off"
	Restricts    = "restricts" // denies or asks, so adding it is safe and removing it is not
)

// Traits of endpoints, and of variables that name one. The attribute "host" goes with them.
const (
	ModelAPI  = "model-api"
	Proxy     = "proxy"
	Registry  = "registry"
	Telemetry = "telemetry"
)

// Traits of variables.
const (
	ConfigHome = "config-home" // moves a tool's config
	LoadsCode  = "loads-code"  // makes other programs load code; also of a command that sets one
	Shared     = "shared"      // in a .env file, and may be meant for the application
)

// Traits that say how likely a file is to be loaded.
const (
	Sample  = "sample"  // of any fact: it is in a folder of fixtures, templates or examples
	Passive = "passive" // of a problem: no known tool starts anything from the file by itself
)

// UnknownOrigin marks a personal fact in a folder with no git, which may have come in an archive.
const UnknownOrigin = "unknown-origin"

// Cached is the trait of a tool's definition that a client stored, and may evict.
const Cached = "cached"

// OffPin is on a cached definition that is not among those pinned for its server.
const OffPin = "off-pin"

// Stocked marks a package that a lockfile, a list or the home holds, and a problem with a lockfile. Neither is ever sealed.
const Stocked = "stocked"

// Unseen marks what starts by itself, is under no seal, and is new to a caller that remembers earlier scans.
const Unseen = "unseen"

// Names of problems.
const (
	Unreadable  = "unreadable"
	Unparseable = "unparseable"
	Ambiguous   = "ambiguous"
	PastLimit   = "past-limit"
	LinkOut     = "link-out"
	CaseVariant = "case-variant"
	PinMismatch = "pin-mismatch"
	KnownBad    = "known-bad"

	UnreadLockfile = "unread-lockfile"
)
