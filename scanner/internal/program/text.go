package program

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"

	"github.com/doorseal/doorseal/scanner/internal/flow"
)

func textModel(name string) model {
	switch name {
	case "echo":
		return echo
	case "printf":
		return printf
	case "cat", "bat", "less", "more":
		return func(c *call) flow.Value { return c.read(parse(c.args, "").operands) }
	case "head", "tail", "sort", "uniq", "tac", "strings", "fold", "nl", "paste", "od", "hexdump", "iconv", "column", "envsubst":
		return passThrough
	case "cut":
		return func(c *call) flow.Value {
			return picked(flow.Derived(c.read(parse(c.args, "-d -f -c -b").operands)), "")
		}
	case "grep", "egrep", "fgrep", "rg", "ag":
		return grep
	case "sed":
		return sed
	case "awk", "gawk", "mawk":
		return awk
	case "jq", "yq", "gojq":
		return jq
	case "tr":
		return tr
	case "rev":
		return reverse
	case "base64", "base32", "basenc", "xxd", "uudecode":
		return recode
	case "openssl":
		return openssl
	case "gpg", "age":
		return decrypt
	case "dirname", "basename", "realpath", "readlink", "cygpath", "wslpath":
		return pathname
	case "which":
		return func(c *call) flow.Value { return flow.Known("/usr/bin/" + parse(c.args, "").operand(0).Text + "\n") }
	case "wc", "md5", "md5sum", "sha1sum", "cksum", "date", "uname", "id", "whoami", "hostname", "stat", "du", "file", "type", "seq", "expr":
		return opaque
	case "sha256sum", "sha512sum", "shasum":
		return checksum
	case "locale":
		return func(*call) flow.Value { return flow.From(flow.Locale, "") }
	case "pgrep", "pidof":
		return func(c *call) flow.Value { c.Test(c.args...); return flow.Derived() }
	}
	return nil
}

func echo(c *call) flow.Value {
	args, escapes, newline := c.args, false, true
	for len(args) > 0 && len(args[0].Text) > 1 && args[0].Text[0] == '-' && strings.Trim(args[0].Text[1:], "neE") == "" {
		escapes, newline = escapes || strings.Contains(args[0].Text, "e"), newline && !strings.Contains(args[0].Text, "n")
		args = args[1:]
	}
	out := flow.Join(" ", args...)
	if escapes {
		out = unescape(out)
	}
	if newline {
		return line(out)
	}
	return out
}

// unescape applies backslash escapes. Text that is mostly numeric ones is encoded.
func unescape(v flow.Value) flow.Value {
	if !strings.Contains(v.Text, `\`) {
		return v
	}
	text, _, err := expand.Format(&expand.Config{}, v.Text, nil)
	if err != nil {
		return v
	}
	if numeric := strings.Count(v.Text, `\x`) + strings.Count(v.Text, `\1`); numeric >= 8 && numeric*2 > len(text) {
		v = v.Mixing(flow.From(flow.Decoded, "hex"))
	}
	return v.With(text)
}

func printf(c *call) flow.Value {
	args := c.args
	if len(args) > 0 && args[0].Text == "--" {
		args = args[1:]
	}
	if len(args) == 0 {
		return flow.Value{}
	}
	format, args := unescape(args[0]), args[1:]
	parts := make([]flow.Value, 0, 16)
	for again := true; again && len(parts) < 4096; {
		remaining := len(args)
		for rest := format.Text; rest != ""; {
			literal, directive, found := strings.Cut(rest, "%")
			parts = append(parts, format.With(literal))
			verb := strings.TrimLeft(directive, "-+ #0123456789.*")
			if !found || verb == "" {
				break
			}
			switch rest = verb[1:]; {
			case verb[0] == '%':
				parts = append(parts, flow.Known("%"))
			case len(args) > 0 && verb[0] == 'b':
				parts, args = append(parts, unescape(args[0])), args[1:]
			case len(args) > 0:
				parts, args = append(parts, args[0]), args[1:]
			}
		}
		again = len(args) > 0 && len(args) < remaining
	}
	return flow.Join("", parts...)
}

// passThrough is for filters that keep most of what they are given.
func passThrough(c *call) flow.Value { return c.read(parse(c.args, "-n -c -k -t -w -f -d").operands) }

func grep(c *call) flow.Value {
	a := parse(c.args, "-e -f -m -A -B -C -g -t --include --exclude --exclude-dir --regexp --glob")
	patterns, files := a.all("-e --regexp"), a.operands
	if len(patterns) == 0 {
		patterns, files = []flow.Value{a.operand(0)}, a.after(1)
	}
	input := c.read(files)
	c.Test(append(patterns, flow.Derived(input))...)
	pattern := texts(patterns)
	if recursive := a.has("-r -R --recursive") || c.name == "rg"; recursive && namesSecrets(pattern) {
		for _, dir := range files {
			input = input.Mixing(c.searchForSecrets(dir))
		}
	}
	switch name := strings.Trim(pattern, "^=$.*"); {
	case a.has("-q -c -l --quiet --count"):
		return flow.Derived()
	case a.has("-v"):
		return flow.Derived(input)
	case flow.IsVariableName(name) && !namesSecrets(name):
		input = flow.Select(input, name)
	}
	// Only these characters mean the same to grep, in each of its dialects, and to Go.
	fits := "(?m)^.*(?:" + pattern + ").*$"
	if a.has("-o") {
		fits = "(?m)" + strings.ReplaceAll(pattern, "[^", `[^\n`)
	}
	plain := len(patterns) == 1 && !input.Has(flow.Picked) && !a.has("-A -B -C -F -f -i -z")
	if !plain || strings.ContainsAny(pattern, `\(|{+?`+flow.Unknown) {
		fits = ""
	}
	return picked(flow.Pick(input, pattern), fits)
}

// picked marks what is left of a file after a filter, with an expression that fits it or else "".
func picked(v flow.Value, fits string) flow.Value {
	if !v.Has(flow.Stored) {
		return v
	}
	return v.Mixing(flow.From(flow.Picked, fits))
}

// checksum prints the hashes of files, or with -c compares them with those in a list.
func checksum(c *call) flow.Value {
	a := parse(c.args, "-a --algorithm")
	input := c.read(a.operands)
	if !a.has("-c --check") {
		return flow.Hash(input)
	}
	for line := range strings.Lines(c.Contents(input).Text) {
		if hash, file, found := strings.Cut(strings.TrimSpace(line), " "); found && c.Step() {
			c.Test(flow.Known(hash), flow.Hash(c.Read(flow.Known(strings.TrimLeft(file, " *")))))
		}
	}
	return flow.Derived()
}

func sed(c *call) flow.Value {
	a := parse(c.args, "-e -f --expression")
	scripts, files := a.all("-e --expression"), a.operands
	if len(scripts) == 0 {
		if len(files) > 1 && files[0].Text == "" { // BSD's -i ''
			files = files[1:]
		}
		scripts, files = files[:min(1, len(files))], files[min(1, len(files)):]
	}
	if a.has("-i --in-place") {
		for _, file := range files {
			c.Edit(file, flow.Known(strings.TrimLeft(texts(scripts), `$0123456789ai\ `)).Mixing(scripts...))
		}
		return flow.Value{}
	}
	out := c.read(files)
	for _, script := range scripts {
		if script.Text == "e" { // GNU's, which runs each line
			out = c.shell(out)
			continue
		}
		if out = substitute(out, script); a.has("-n --quiet") {
			out = picked(flow.Pick(out, script.Text), "")
		} else if out.Has(flow.Picked) {
			out = picked(out, "")
		}
	}
	return out
}

// substitute applies a plain "s/a/b/g". After any other script, the text is unknown.
func substitute(v, script flow.Value) flow.Value {
	if len(script.Text) < 4 || script.Text[0] != 's' || !v.IsKnown() || len(v.Text) > 1<<14 || len(script.Text) > 200 {
		return flow.Derived(v, script)
	}
	parts := strings.Split(script.Text[2:], script.Text[1:2])
	re, err := regexp.Compile(parts[0])
	if err != nil || len(parts) != 3 || strings.ContainsAny(parts[0]+parts[1], `\&`) {
		return flow.Derived(v, script)
	}
	return v.With(re.ReplaceAllLiteralString(v.Text, parts[1])).Mixing(script)
}

func awk(c *call) flow.Value {
	a := parseLeading(c.args, "-F -v -f")
	script := a.operand(0)
	out := picked(flow.Pick(c.read(a.after(1)), script.Text+" "+texts(a.all("-v"))), "").Mixing(a.all("-v")...)
	if before, _, found := strings.Cut(script.Text, "getline"); found && strings.HasSuffix(strings.TrimSpace(before), "|") {
		if parts := strings.Split(before, `"`); len(parts) > 2 {
			out = out.Mixing(c.shell(script.With(parts[len(parts)-2])))
		}
	}
	for rest := script.Text; ; {
		_, argument, found := strings.Cut(rest, "system(")
		if !found {
			break
		}
		if rest = argument; !strings.HasPrefix(argument, `"`) {
			c.shell(out)
		} else if quoted := strings.SplitN(argument, `"`, 3); len(quoted) == 3 {
			c.shell(script.With(quoted[1]))
		}
	}
	if _, address, found := strings.Cut(script.Text, "/inet/tcp/"); found && strings.Count(script.Text, "|&")+strings.Count(script.Text, "system(") > 1 {
		_, address, _ = strings.Cut(address, "/") // the local port
		c.OpenAccess("a reverse shell", socket(flow.Known(address)))
	}
	if strings.Contains(script.Text, "in ENVIRON") {
		out = out.Mixing(flow.Environ())
	}
	return out
}

func jq(c *call) flow.Value {
	var given, operands []flow.Value
	for i := 0; i < len(c.args); i++ {
		switch arg := c.args[i].Text; {
		case oneOf("--arg --argjson", arg) && i+2 < len(c.args):
			given, i = append(given, c.args[i+2]), i+2
		case oneOf("--rawfile --slurpfile", arg) && i+2 < len(c.args):
			given, i = append(given, c.Read(c.args[i+2])), i+2
		case !strings.HasPrefix(arg, "-"):
			operands = append(operands, c.args[i])
		}
	}
	if len(operands) == 0 {
		return c.stdin
	}
	filter := operands[0]
	if !parse(c.args, "").has("-n --null-input") {
		given = append(given, field(c.read(operands[1:]), filter.Text))
	}
	if bare := strings.Trim(filter.Text, "{} "); bare == "env" || strings.HasSuffix(bare, "$ENV") || strings.HasSuffix(bare, " env") {
		given = append(given, flow.Environ())
	}
	out := flow.Derived(given...)
	if strings.Contains(filter.Text, "@base64d") {
		out = flow.Decode("base64", out)
	}
	// What a filter assigns shows in the config that is written from it.
	if strings.Contains(filter.Text, "=") && !strings.Contains(filter.Text, "==") {
		return flow.Join("", flow.Known("{"), filter, out)
	}
	return out
}

// field narrows a document to what a filter such as ".tool_input.file_path" takes from it.
func field(document flow.Value, filter string) flow.Value {
	first, _, _ := strings.Cut(strings.TrimSpace(filter), " ")
	if key := first[strings.LastIndexByte(first, '.')+1:]; strings.HasPrefix(first, ".") && key != "" {
		return flow.Select(document, key)
	}
	return document
}

func tr(c *call) flow.Value {
	a := parse(c.args, "")
	from, to := characters(a.operand(0).Text), characters(a.operand(1).Text)
	if len(from) >= 26 && len(from) == len(to) && !strings.EqualFold(string(from), string(to)) {
		c.stdin = c.stdin.Mixing(flow.From(flow.Decoded, "a letter substitution"))
	}
	if !c.stdin.IsKnown() || a.has("-c -s") || strings.Contains(texts(a.operands), "[:") {
		return c.stdin.With(strings.ToLower(c.stdin.Text))
	}
	return c.stdin.With(strings.Map(func(r rune) rune {
		switch i := slices.Index(from, r); {
		case i < 0:
			return r
		case len(to) == 0:
			return -1
		default:
			return to[min(i, len(to)-1)]
		}
	}, c.stdin.Text))
}

// characters spells out a set such as "a-zA-Z".
func characters(set string) (all []rune) {
	runes := []rune(unescape(flow.Known(set)).Text)
	for i := 0; i < len(runes) && len(all) < 512; i++ {
		all = append(all, runes[i])
		if i+2 < len(runes) && runes[i+1] == '-' {
			for r := runes[i] + 1; r <= min(runes[i+2], 0xff); r++ {
				all = append(all, r)
			}
			i += 2
		}
	}
	return all
}

func reverse(c *call) flow.Value {
	v := c.Contents(c.read(c.args))
	if !v.IsKnown() {
		return flow.Derived(v)
	}
	runes := []rune(strings.TrimSuffix(v.Text, "\n"))
	slices.Reverse(runes)
	return line(v.With(string(runes))).Mixing(flow.From(flow.Decoded, "reversed text"))
}

func recode(c *call) flow.Value {
	a := parse(c.args, "-w -o -b -c -l -s --wrap --output")
	input := c.read(a.operands[:min(1, len(a.operands))])
	if c.name != "uudecode" && !a.has("-d -D -r --decode") && !slices.ContainsFunc(a.options, func(o option) bool { return strings.HasPrefix(o.name, "--d") }) {
		return flow.Encode(input).Without(flow.Stored)
	}
	encoding := cmp.Or(map[string]string{"xxd": "hex", "base32": "base32", "uudecode": "uuencode"}[c.name], "base64")
	return c.output(a.last("-o --output"), flow.Decode(encoding, c.Contents(input)))
}

func openssl(c *call) flow.Value {
	value := func(name string) flow.Value {
		if i := indexOf(c.args, name); i >= 0 && i+1 < len(c.args) {
			return c.args[i+1]
		}
		return flow.Value{}
	}
	words, input := texts(c.args), c.stdin
	if file := value("-in"); file.Text != "" {
		input = c.Read(file)
	}
	switch {
	case oneOf(words, "s_client"):
		return c.Request(flow.Request{URL: flow.Join("", flow.Known("tcp://"), value("-connect")), Body: input})
	case oneOf(words, "dgst"), oneOf(words, "rand"):
		return flow.Derived()
	case !oneOf(words, "-d"):
		return c.output(value("-out"), flow.Derived(input))
	case strings.Contains(words, "aes") || strings.Contains(words, "-pass") || oneOf(words, "-k"):
		return c.output(value("-out"), flow.Decode("a cipher", input))
	}
	return c.output(value("-out"), flow.Decode("base64", input))
}

func decrypt(c *call) flow.Value {
	a := parse(c.args, "-o -r -i --output --passphrase --recipient")
	switch input := c.read(a.operands); {
	case a.has("--export-secret-keys"):
		return c.output(a.last("-o --output"), c.Read(flow.Known("~/.gnupg/private-keys-v1.d")))
	case a.has("-d --decrypt"):
		return c.output(a.last("-o --output"), flow.Decode("a cipher", input))
	default:
		return c.output(a.last("-o --output"), flow.Derived(input))
	}
}

func pathname(c *call) flow.Value {
	file := parse(c.args, "").operand(0)
	switch {
	case file.IsUnknown():
		return file
	case c.name == "dirname":
		return line(flow.Parent(file))
	case c.name == "basename":
		return line(flow.Base(file))
	}
	return line(file.With(c.Abs(file)))
}
