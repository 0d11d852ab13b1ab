package fact

// Traits of commands and servers.
const (
	Startup = "startup" // fires when a folder or session opens, before anyone acts
	Hook    = "hook"    // an agent's hook
	Task    = "task"    // an editor's task
	Hidden  = "hidden"  // set to run without showing itself
	Code    = "code"    // a file that the tool loads as code, with no entry naming it
	Remote  = "remote"  // reached over the network, not started
)

// Traits of permissions. A narrow grant has none.
const (
	ApprovalsOff = "approvals-off" // no action needs approval
	SandboxOff   = "sandbox-off"
	AnyCommand   = "any-command" // every shell command is allowed
	AutoEnable   = "auto-enable" // servers start, or their tools run, unasked
	AutoTasks    = "auto-tasks"  // folder-open tasks run unasked
	HooksOff     = "hooks-off"
	TLSOff       = "tls-off"
	Restricts    = "restricts" // denies or asks, so adding it is safe and removing it is not
)

// Traits of endpoints.
const (
	ModelAPI  = "model-api"
	Proxy     = "proxy"
	Registry  = "registry"
	Telemetry = "telemetry"
)

// Names of problems.
const (
	Unreadable  = "unreadable"
	Unparseable = "unparseable"
	Ambiguous   = "ambiguous"
	PastLimit   = "past-limit"
	LinkOut     = "link-out"
	CaseVariant = "case-variant"
)
