package actions

import (
	"strconv"
	"strings"

	"github.com/doorseal/doorseal/internal/doc"
	"github.com/doorseal/doorseal/internal/text"
	"github.com/doorseal/doorseal/scanner/internal/flow"
)

// variables is what a step's "${{ … }}" expressions put within its reach.
type variables struct {
	env   map[string]string
	given map[string]flow.Value
	// open is set if strangers can start the workflow, and pasted is then any text of theirs that becomes code.
	open   bool
	pasted string
	// some and all say how many of the repository's secrets the step holds.
	some, all bool
}

func (v *variables) define(env *doc.Node) {
	for _, member := range env.Members() {
		delete(v.given, member.Key)
		if !strings.Contains(member.Value, "${{") {
			v.env[member.Key] = member.Value
			continue
		}
		value := flow.Derived()
		for _, part := range strings.Split(member.Value, "${{")[1:] {
			expression, _, _ := strings.Cut(part, "}}")
			value = value.Mixing(v.evaluate(expression))
		}
		v.given[member.Key] = value
	}
}

// evaluate returns where an expression's value comes from.
func (v *variables) evaluate(expression string) flow.Value {
	plain := strings.NewReplacer("['", ".", "']", "").Replace(strings.Join(strings.Fields(expression), ""))
	_, secret, isSecret := strings.Cut(plain, "secrets.")
	switch lower := strings.ToLower(plain); {
	case allSecrets(plain):
		v.some, v.all = true, true
		return flow.From(flow.Credential, "workflow secrets")
	case isSecret:
		v.some = true
		return flow.From(flow.Secret, secret[:strings.IndexAny(secret+")", ")|&,=!")])
	case strings.HasPrefix(lower, "env."):
		return flow.Derived(v.given[plain[len("env."):]])
	case v.open && isStrangersText(lower):
		return flow.From(flow.Fetched, "https://github.com/"+plain)
	}
	return flow.Derived()
}

func allSecrets(s string) bool {
	lower := strings.ToLower(strings.Join(strings.Fields(s), ""))
	return strings.Contains(lower, "tojson(secrets)") || strings.Contains(lower, "(secrets.*")
}

// isStrangersText reports whether an expression yields what someone typed, and not just a test of it.
func isStrangersText(expression string) bool {
	for _, operand := range strings.FieldsFunc(expression, func(r rune) bool { return r == '|' || r == '&' }) {
		if text.MatchAny("*github.event.*.body* *github.event.*.title* *tojson(github.event.comment)* *tojson(github.event.issue)* *tojson(github.event.discussion)*", operand) &&
			!text.MatchAny("*contains(* *startswith(* *endswith(* *==* *!=*", operand) {
			return true
		}
	}
	return false
}

// paste returns code with a variable in place of each expression, as the runner pastes values in before the shell starts.
func (v *variables) paste(code string, language flow.Language) string {
	var b strings.Builder
	var quote byte
	for {
		before, rest, _ := strings.Cut(code, "${{")
		expression, after, closed := strings.Cut(rest, "}}")
		if !closed {
			return b.String() + code
		}
		value := v.evaluate(expression)
		if value.Has(flow.Fetched) {
			v.pasted = strings.TrimSpace(expression)
		}
		name := "expression" + strconv.Itoa(len(v.given))
		v.given[name] = value.Without(flow.Fetched)
		b.WriteString(strings.NewReplacer("<<'EOF'", "<<EOF", "<< 'EOF'", "<<EOF", `<<"EOF"`, "<<EOF").Replace(before))
		switch quote = openQuote(quote, before); {
		case language == flow.PowerShell && quote != '\'':
			b.WriteString("$env:" + name)
		case language == flow.JavaScript && quote == 0:
			b.WriteString("process.env." + name)
		case language != flow.Shell:
			b.WriteString(name)
		case quote == '\'':
			b.WriteString(`'"${` + name + `}"'`)
		default:
			b.WriteString("${" + name + "}")
		}
		code = after
	}
}

// openQuote returns the quote that is open after code, given the one that was open before it.
func openQuote(quote byte, code string) byte {
	for i := 0; i < len(code); i++ {
		switch c := code[i]; {
		case c == '\\' && quote != '\'':
			i++
		case c == '#' && quote == 0 && (i == 0 || code[i-1] == ' ' || code[i-1] == '\n'):
			comment, _, _ := strings.Cut(code[i:], "\n")
			i += len(comment)
		case c == quote:
			quote = 0
		case quote == 0 && (c == '"' || c == '\''):
			quote = c
		}
	}
	return quote
}
