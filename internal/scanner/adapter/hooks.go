package adapter

import (
	"strings"

	"github.com/doorseal/doorseal/internal/fact"
	"github.com/doorseal/doorseal/internal/scanner/doc"
	"github.com/doorseal/doorseal/internal/scanner/flow"
	"github.com/doorseal/doorseal/internal/text"
)

// Hooks is the handler for a map from events to hooks, nested or flat. Every key
// counts as an event, because tools add new ones all the time.
func Hooks(f *File, events *doc.Node) {
	for _, event := range events.Members() {
		if !isComment(event.Key) {
			f.HookGroups(event.Key, event, "")
		}
	}
}

// HookGroups records the hooks of one event. Context is what the groups above them say.
func (f *File) HookGroups(event string, groups *doc.Node, context string) {
	for _, group := range groups.Items() {
		inner := group.Get("hooks")
		if inner == nil || group.Get("command") != nil {
			f.hook(event, group, context)
		}
		if inner != nil {
			around := &doc.Node{Kind: doc.Map}
			for _, member := range group.Members() {
				if member != inner {
					around.Children = append(around.Children, member)
				}
			}
			f.HookGroups(event, inner, context+around.Canonical(nil))
		}
	}
}

func (f *File) hook(event string, n *doc.Node, context string) {
	trigger := event + " hook"
	var entries []*Entry
	if e := f.Helper(n, trigger); e != nil {
		if n.Get("shell").Equals("powershell", "pwsh") {
			e.Run.Language = flow.PowerShell
		}
		entries = append(entries, e)
	}
	for _, member := range n.Members() {
		if language, ok := commandKey(member.Key); ok && member.Is(doc.String) {
			e := f.Command(n, trigger, member.Value)
			e.Run.Language, e.Run.Env, e.Run.Dir = language, Variables(n.Get("env")), n.Get("cwd").Text()
			entries = append(entries, e.Cover(member.Key))
		}
	}
	if url := n.Get("url"); url.Text() != "" {
		e := f.Fact(fact.Command, n, trigger, "POST "+url.Value)
		f.PointAt(e, url)
		entries = append(entries, e.Starts(trigger, httpRequest(url.Value, n.Get("headers"), true)))
		e.Add(fact.Remote)
	}
	if prompt := n.Get("prompt"); prompt.Text() != "" {
		e := f.Fact(fact.Instruction, n, trigger, "")
		f.PointAt(e, prompt)
		e.Trigger, e.Start, e.Prompts = trigger, fact.Auto, []Prompt{{Text: prompt.Value, Line: e.Line, Field: "prompt"}}
		entries = append(entries, e)
	}
	if len(entries) == 0 {
		entries = append(entries, f.Fact(fact.Setting, n, trigger, summary(n)))
	}
	for _, e := range entries {
		e.Cover(context).Add(fact.Hook).Set("event", event).Set("matcher", matcher(n))
		if isStartup(event) {
			e.Add(fact.Startup)
		}
	}
}

// commandKey knows the keys that hold a hook's command for one shell or system.
func commandKey(key string) (flow.Language, bool) {
	switch strings.ToLower(key) {
	case "bash", "linux", "osx":
		return flow.Shell, true
	case "powershell", "windows", "commandwindows", "command_windows":
		return flow.PowerShell, true
	}
	return "", false
}

func matcher(hook *doc.Node) string {
	for n := hook; n != nil; n = n.Parent {
		if found := n.Get("matcher"); found != nil {
			return found.Value
		}
	}
	return ""
}

func isStartup(event string) bool {
	return text.MatchAny("session*start workspace*open instructions*loaded agent*spawn task*start setup *startup", strings.ToLower(event))
}

// httpRequest describes a request that the tool makes as the command that would
// make it, so that the same analysis sees what it sends.
func httpRequest(url string, headers *doc.Node, postsInput bool) *Run {
	argv := []string{"curl", "--url", url}
	for _, header := range headers.Members() {
		argv = append(argv, "--header", header.Key+": "+header.Value)
	}
	if postsInput {
		argv = append(argv, "--data-binary", "@-")
	}
	return &Run{Argv: argv}
}
