package flow

// The capabilities of code. Each comment gives the target, then any attributes.
// Rules and user policy know them by these names.
const (
	RunsFile    = "runs-file"    // the file; language, args
	RunsRecipe  = "runs-recipe"  // the package.json or Makefile of which one part runs; name, digest
	RunsPackage = "runs-package" // the package; ecosystem, version, runner
	RunsFetched = "runs-fetched" // the host; url
	RunsDecoded = "runs-decoded" // the encoding
	RunsStored  = "runs-stored"  // the file, which is not in the tree, whose text is evaluated

	Fetches         = "fetches"          // the host; url, method
	ReadsCredential = "reads-credential" // the store; path
	SendsCredential = "sends-credential" // the host; store or variable, url
	SendsData       = "sends-data"       // the host; what, url
	ChecksToken     = "checks-token"     // the host that is asked whether a token still works
	ListsHoldings   = "lists-holdings"   // the host that lists a token's packages or repositories
	Publishes       = "publishes"        // what is published: "package", "commit" or "repository"
	ScansSecrets    = "scans-secrets"    // the folder that is searched for secrets
	ReadsMemory     = "reads-memory"     // the process whose memory is read

	WritesPersistence = "writes-persistence" // the path; kind
	Wipes             = "wipes"              // the folder
	OpensAccess       = "opens-access"       // the host; how
	GrabsPrivilege    = "grabs-privilege"    // how
	StartsAgent       = "starts-agent"       // the agent; prompt
	ApprovesAll       = "approves-all"       // the decision that a hook always prints
	WeakensTransport  = "weakens-transport"  // the option or variable
	ShutsDown         = "shuts-down"         // the program

	Conceals = "conceals"  // the file, or "the command"; the trait says how
	Evades   = "evades"    // what is looked for
	KnownBad = "known-bad" // the campaign; kind, and the value that matched
	Unread   = "unread"    // the file; why. The trait is the name of a problem.
)

// Traits of [RunsFile].
const (
	Imported     = "imported"       // loaded by a script, not started
	Missing      = "missing"        // not in the tree
	Computed     = "computed"       // its name is only known when the command runs
	Disguised    = "disguised"      // named like a font, an image or other data
	Compiled     = "compiled"       // machine code or bytecode
	Opaque       = "opaque"         // compiled, oversized or obfuscated: nobody can review it
	InTemp       = "in-temp"        // in a temporary folder; also a trait of [RunsFetched]
	HiddenInHome = "hidden-in-home" // in a dot-folder of the home that is no known tool's
	Preloaded    = "preloaded"      // loaded through an option or a variable
)

// Vulnerable is the capability of an agent's or a server's package with a known flaw: the advisory; severity, summary, version, fixed.
const Vulnerable = "vulnerable"

// Traits of [RunsPackage].
const (
	Installed = "installed" // a dependency of the project, which its lockfile pins
	Unpinned  = "unpinned"  // whatever is newest when the command runs
	FromURL   = "from-url"  // from a git commit or a tarball, not from a registry
)

// Traits of [Conceals].
const (
	Oversized  = "oversized"
	Obfuscated = "obfuscated"
	Padded     = "padded"
	Invisible  = "invisible"
)

// Traits of the capabilities that name a host.
const (
	Local       = "local"        // loopback or a private address
	PublicIP    = "public-ip"    // a bare address
	UnknownHost = "unknown-host" // only known when the command runs
	Plain       = "plain"        // not over TLS
	Uploads     = "uploads"      // the request has a body
	InHeader    = "in-header"    // a credential that authenticates the request
	ViaDeadDrop = "dead-drop"    // the code or its address came from a public service used as a mailbox
	Saved       = "saved"        // fetched to a file, which is then run
	Runtime     = "runtime"      // a fetched interpreter is started on a script
)

// Traits of [WritesPersistence] and [StartsAgent].
const (
	Implant    = "implant"    // what is written fetches, decodes or starts something hidden
	Launches   = "launches"   // the implant does no more than load a readable script from the home
	Grants     = "grants"     // what is written holds hooks, servers or permissions
	Unattended = "unattended" // approvals are off
)

// Repeated marks a [ChecksToken] in a loop.
const Repeated = "repeated"

// Supporting marks a [KnownBad] marker that honest projects may have too.
const Supporting = "supporting"

// Far marks a capability found deep in a large application that a command imports, where the analysis is inexact.
const Far = "far"

// Outside marks a capability found in a file beyond the scanned root.
const Outside = "outside"
