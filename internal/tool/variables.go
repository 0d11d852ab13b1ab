package tool

// Variables holds, for each meaning, blank-separated patterns of the names in upper case.
type Variables map[Meaning]string

// A Meaning is what a variable does to an agent.
type Meaning int

// The meanings. A variable may have several.
const (
	Own              Meaning = iota // It is meant for the agent even in an application's .env.
	Steers                          // It changes what the agent does, in none of the ways below.
	ModelAPI                        // It holds the address of the model.
	Telemetry                       // It holds the address that telemetry goes to.
	Certificates                    // It names certificates to trust.
	ChecksTLS                       // If false, certificates are not checked.
	LogsPrompts                     // If true, telemetry includes the conversation.
	ApprovalsOff                    // If true, no action needs approval.
	FewApprovals                    // If true, only some do.
	MovesConfig                     // It names config, as the variables that an adapter's patterns start with do.
	HoldsConfig                     // It holds config itself.
	HoldsCommand                    // It holds a command that the agent runs.
	NamesShellScript                // That command is a file which the agent's shell loads.
	NamesText                       // It names standing instructions.
)
