package stub

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/doorseal/doorseal/internal/doc"
	"github.com/doorseal/doorseal/internal/text"
)

// Program is how a project's file names the proxy.
const Program = "doorseal"

// The keys that hold a program, a URL, and variables.
const (
	commandKeys = "command cmd path"
	urlKeys     = "url httpUrl serverUrl uri tcp"
	envKeys     = "env environment envs"
)

// IsEntry reports whether a node says how a server is reached.
func IsEntry(n *doc.Node) bool { return len(members(n, commandKeys+" transport "+urlKeys)) > 0 }

// Wrap returns the entry with the proxy in front of its server, or why that cannot be.
// A node that is kept, under whatever key, keeps its offset. A new one has none.
func Wrap(name, program string, entry *doc.Node) (*doc.Node, error) {
	if name == "" || name[0] == '-' || strings.ContainsAny(name, "${%") {
		return nil, errors.New("its name cannot be given as an argument")
	}
	entry = clone(entry)
	launch := Launch(entry)
	if hasTwins(entry) || hasTwins(launch) {
		return nil, errors.New("it gives a key twice")
	}
	for _, variable := range slices.Concat(members(entry, envKeys), members(launch, envKeys)) {
		for _, set := range variable.Children {
			if Steers(set.Key, program) || !variable.Is(doc.Map) {
				return nil, fmt.Errorf("its variables could change how doorseal runs (%s)", strings.TrimSpace(set.Key))
			}
		}
	}
	proxy := []string{program, "mcp", "proxy", name}
	switch commands, urls := members(launch, commandKeys), slices.Concat(members(entry, urlKeys), members(entry.Get("transport"), urlKeys)); {
	case len(commands)+len(urls) != 1:
		return nil, errors.New("it does not have exactly one command or URL")
	case len(urls) == 1:
		return entry, wrapRemote(proxy, entry, urls[0])
	default:
		return entry, wrapCommand(proxy, launch, commands[0])
	}
}

// Steers reports whether a variable decides which program the proxy is, or what that trusts.
func Steers(variable, program string) bool {
	variable = strings.ToUpper(variable)
	return text.MatchAny("HOME USERPROFILE *APPDATA PROGRAMDATA XDG_* DOORSEAL_*", variable) ||
		program == Program && text.MatchAny("PATH PATHEXT COMSPEC", variable)
}

func wrapCommand(proxy []string, launch, command *doc.Node) error {
	args := launch.Get("args")
	switch {
	case command.Is(doc.List) && len(command.Children) > 0 && args == nil:
		command.Children = append(items(append(proxy, "--")), command.Children...)
		return nil
	case !command.Is(doc.String) || command.Value == "" || args != nil && (args.Key != "args" || !args.Is(doc.List)):
		return errors.New("its command and arguments are not of the usual types")
	case isLine(command.Value, args):
		return errors.New(`its command may be a whole line: put the arguments in "args"`)
	case args == nil:
		args = addArgs(launch, command)
	case len(args.Children) == 0:
		proxy = append(proxy, "--was", "args")
	}
	args.Children = append(items(append(proxy[1:], "--", command.Value)), args.Children...)
	command.Value = proxy[0]
	return nil
}

// isLine knows a command that some clients split, or hand to a shell. The proxy does neither.
func isLine(command string, args *doc.Node) bool {
	first, _, blanks := strings.Cut(command, " ")
	return blanks && (len(args.Items()) == 0 && !strings.HasSuffix(command, ".exe") || !strings.ContainsAny(first, `/\`))
}

// ProxyProgram returns the program of an entry that has "mcp proxy" as its first arguments, or "".
func ProxyProgram(entry *doc.Node) string {
	if argv := argvOf(Launch(entry)); len(argv) > 3 && argv[1] == "mcp" && argv[2] == "proxy" {
		return argv[0]
	}
	return ""
}

// Unwrap returns the entry of which [Wrap] makes exactly this one, or nil. So no other
// name, flag or variable gets by. The caller decides whether [ProxyProgram] is doorseal.
func Unwrap(name string, entry *doc.Node) *doc.Node {
	program := ProxyProgram(entry)
	if program == "" {
		return nil
	}
	plain := clone(entry)
	launch := Launch(plain)
	command, argv := members(launch, commandKeys)[0], argvOf(launch)
	if end := slices.Index(argv, "--"); end < 0 {
		unwrapRemote(plain, command, argv[4:])
	} else if !unwrapCommand(launch, command, argv, end) {
		return nil
	}
	if again, err := Wrap(name, program, plain); err != nil || again.Canonical(nil) != entry.Canonical(nil) {
		return nil
	}
	return plain
}

// unwrapCommand takes away the arguments up to the "--" at end.
func unwrapCommand(launch, command *doc.Node, argv []string, end int) bool {
	args := launch.Get("args")
	switch {
	case end+1 == len(argv) || command.Is(doc.List) == (args != nil) || args != nil && !args.Is(doc.List):
		return false
	case args == nil:
		command.Children = command.Children[end+1:]
		return true
	}
	command.Value, args.Children = argv[end+1], args.Children[end+1:]
	if len(args.Children) == 0 && argv[end-2] != "--was" {
		remove(launch, args)
	}
	return true
}

// Launch returns the map that holds an entry's command.
func Launch(entry *doc.Node) *doc.Node {
	if command := entry.Get("command"); command.Is(doc.Map) {
		return command
	} else if command == nil && entry.Get("transport", "command") != nil {
		return entry.Get("transport")
	}
	return entry
}

func argvOf(launch *doc.Node) []string {
	commands := members(launch, commandKeys)
	if len(commands) != 1 || len(commands[0].Items()) == 0 {
		return nil
	}
	return append(commands[0].Texts(), launch.Get("args").Texts()...)
}

// members returns those that have one of the blank-separated keys, in any letter case, and a value.
func members(n *doc.Node, keys string) (found []*doc.Node) {
	for _, member := range n.Members() {
		if member.Kind != doc.Null && text.MatchAny(strings.ToLower(keys), strings.ToLower(member.Key)) {
			found = append(found, member)
		}
	}
	return found
}

func hasTwins(n *doc.Node) bool {
	seen := map[string]bool{}
	for _, member := range n.Children {
		seen[strings.ToLower(member.Key)] = true
	}
	return len(seen) < len(n.Children)
}

func clone(n *doc.Node) *doc.Node {
	copied := doc.Detached(n)
	copied.Key, copied.Parent = n.Key, n.Parent
	return copied
}

func items(values []string) (nodes []*doc.Node) {
	for _, value := range values {
		nodes = append(nodes, &doc.Node{Kind: doc.String, Value: value})
	}
	return nodes
}

func addArgs(launch, command *doc.Node) *doc.Node {
	args := &doc.Node{Kind: doc.List, Key: "args"}
	launch.Children = slices.Insert(launch.Children, slices.Index(launch.Children, command)+1, args)
	return args
}

func remove(n, member *doc.Node) {
	n.Children = slices.DeleteFunc(n.Children, func(child *doc.Node) bool { return child == member })
}
