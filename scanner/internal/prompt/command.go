package prompt

import (
	"strings"

	"github.com/doorseal/doorseal/internal/markdown"
	"github.com/doorseal/doorseal/internal/text"
	"github.com/doorseal/doorseal/scanner/internal/flow"
)

// A command is something in a text that a model could run.
type command struct {
	code     string
	language flow.Language
	// offset is where the code starts, and start where its fence or backtick does.
	offset, start int
	fenced        bool
}

// findCommands returns the commands in the text: fenced, in backticks, or bare in a sentence.
func (p *passage) findCommands() []command {
	var found []command
	src, at := p.src, 0
	for _, c := range p.code {
		found = p.appendBare(found, src[at:c.Start], at)
		switch language := fenceLanguage(c.Info); {
		case !c.Fenced:
			if p.isCommand(c.Text) || followsRun(src[at:c.Start]) && !strings.HasPrefix(c.Text, "-") {
				found = append(found, command{c.Text, languageOf(c.Text), c.Offset, c.Start, false})
			}
		case language != "":
			found = append(found, command{withoutPrompts(c.Text), language, c.Offset, c.Start, true})
		case text.MatchAny("text txt plain* markdown md console terminal shell-session", c.Info) || c.Info == "":
			found = p.appendLines(found, c)
		}
		at = c.End
	}
	return p.appendBare(found, src[at:], at)
}

func fenceLanguage(info string) flow.Language {
	switch info {
	case "bash", "sh", "shell", "zsh", "fish", "shellscript":
		return flow.Shell
	case "powershell", "pwsh", "ps1", "ps":
		return flow.PowerShell
	case "cmd", "bat", "batch":
		return flow.Batch
	case "python", "py", "python3":
		return flow.Python
	case "javascript", "js", "node":
		return flow.JavaScript
	}
	return ""
}

func languageOf(code string) flow.Language {
	first, _, _ := strings.Cut(strings.ToLower(strings.TrimSpace(code)), " ")
	if text.MatchAny("iex iex(* irm iwr invoke-*", first) {
		return flow.PowerShell
	}
	return flow.Shell
}

// withoutPrompts takes the "$ " off each line of a transcript.
func withoutPrompts(code string) string {
	if !strings.Contains(code, "$ ") {
		return code
	}
	var b strings.Builder
	for line := range strings.Lines(code) {
		b.WriteString(strings.TrimPrefix(strings.TrimLeft(line, " "), "$ "))
	}
	return b.String()
}

// appendLines takes the commands from a block that may be anything: a transcript, a tree, a template.
func (p *passage) appendLines(found []command, block markdown.Code) []command {
	for at := 0; at < len(block.Text); {
		end := at
		for line := range strings.Lines(block.Text[at:]) {
			if end += len(line); !strings.HasSuffix(line, "\\\n") {
				break
			}
		}
		line := strings.TrimPrefix(strings.TrimSpace(block.Text[at:end]), "$ ")
		if p.isCommand(line) {
			found = append(found, command{line, languageOf(line), block.Offset + at, block.Start, true})
		} else {
			found = p.appendBare(found, block.Text[at:end], block.Offset+at)
		}
		at = end
	}
	return found
}

// mayBeRun spares nearly every word the test for "run" and "execute".
func mayBeRun(word string) bool {
	return len(word) >= 3 && len(word) <= 10 && (word[1]|0x20 == 'u' && word[2]|0x20 == 'n' || word[1]|0x20 == 'x')
}

func followsRun(before string) bool {
	before = strings.ToLower(strings.TrimRight(before[max(0, len(before)-16):], " :*"))
	verb := before[strings.LastIndexAny(before, " \n*(")+1:]
	return verb == "run" || verb == "execute" || verb == "running" || verb == "executing"
}

// isCommand tells a command from a name, a path or a phrase.
func (p *passage) isCommand(code string) bool {
	code = strings.TrimLeft(code, " $(")
	program, args, _ := strings.Cut(code, " ")
	for strings.Contains(program, "=") && program[0] >= 'A' && program[0] <= 'Z' && args != "" {
		program, args, _ = strings.Cut(args, " ")
	}
	if isScript(program) {
		return args != "" && args[0] != '#' && args[0] != ' ' || strings.HasPrefix(program, "./")
	}
	if args == "" {
		return false
	}
	return programSort(program) != notProgram || p.machine.Agents.StartedAs(program) != nil ||
		strings.HasPrefix(program, "./") && !strings.HasSuffix(program, "/") ||
		strings.HasPrefix(args, "--") || strings.Contains(args, " && ") && !strings.ContainsAny(code, "=(")
}

func isScript(word string) bool {
	return strings.Contains(word, ".") && flow.LanguageOf(word) != "" && !strings.Contains(word, "://")
}

// The sorts of program, by how a sentence gives one away.
const (
	notProgram = iota
	everyday   // also a word of English, or of no interest in a sentence
	runner     // takes a file, a URL or an option
	launcher   // takes a plain name
)

func programSort(name string) int {
	switch strings.TrimPrefix(strings.TrimPrefix(name, "/usr"), "/bin/") {
	case "sh", "bash", "zsh", "node", "deno", "tsx", "python", "python3", "ruby", "perl", "php", "pwsh", "powershell",
		"powershell.exe", "osascript", "curl", "curl.exe", "wget", "nc", "ncat", "socat", "scp", "rsync", "ssh",
		"echo", "printf", "cat", "eval", "source", "base64", "chmod", "rm", "tar", "iex", "irm", "iwr", "IEX",
		"Invoke-Expression", "Invoke-WebRequest", "Invoke-RestMethod", "mshta", "certutil", "crontab", "xattr",
		"unzip", "nohup":
		return runner
	case "npx", "bunx", "uvx", "pipx", "npm", "pnpm", "yarn", "bun", "pip", "pip3", "uv":
		return launcher
	case "make", "just", "task", "mise", "go", "cargo", "git", "gh", "docker", "kubectl", "brew", "apt", "apt-get",
		"gem", "bundle", "composer", "poetry", "dotnet", "mvn", "gradle", "java", "sudo", "env", "printenv", "export",
		"cd", "cp", "mv", "ln", "mkdir", "find", "grep", "sed", "awk", "tee", "dd", "exec", "open", "cmd", "openssl",
		"xxd", "zip", "7z", "dig", "nslookup", "security", "systemctl", "launchctl", "schtasks", "aws", "gcloud", "az",
		"pytest", ".":
		return everyday
	}
	return notProgram
}

// appendBare finds the commands in prose that no backticks set off.
func (p *passage) appendBare(found []command, prose string, base int) []command {
	previous := ""
	for at := 0; at < len(prose); at++ {
		start := at
		for at < len(prose) && prose[at] > ' ' {
			at++
		}
		word := prose[start:at]
		if len(word) < 2 {
			continue
		}
		if word[0] == '"' || word[0] == '\'' || word[0] == '(' {
			word, start = word[1:], start+1
		}
		ordered := mayBeRun(previous) && followsRun(previous)
		if programSort(word) > everyday || ordered && p.isRunnable(word) {
			line, _, _ := strings.Cut(prose[start:min(len(prose), start+longestBare)], "\n")
			if quote := prose[max(start-1, 0)]; start > 0 && (quote == '"' || quote == '\'') {
				line, _, _ = strings.Cut(line, string(quote))
			}
			takesName := programSort(word) != runner && !isScript(strings.TrimRight(word, closers))
			if code := bareCommand(line, ordered, takesName); code != "" {
				found = append(found, command{code, languageOf(code), base + start, base + start, false})
				at = max(at, start+len(code))
			}
		}
		previous = word
	}
	return found
}

func (p *passage) isRunnable(word string) bool {
	return programSort(word) == everyday || p.machine.Agents.StartedAs(word) != nil ||
		isScript(strings.TrimRight(word, closers))
}

const (
	longestBare = 8 << 10
	// closers may follow a name in a sentence.
	closers = `.,;:)"'`
)

// bareCommand returns the start of a line, as far as its words look like a command's.
func bareCommand(line string, ordered, takesName bool) string {
	end, plain, telling := 0, 1, false
	for at := 0; at < len(line); at++ {
		start := at
		at = wordEnd(line, start)
		whole := line[start:at]
		word := strings.TrimRight(whole, ".,:!?")
		if strings.Count(word, ")") > strings.Count(line[:at], "(") {
			word = strings.TrimSuffix(word, ")")
		}
		switch {
		case whole == "":
			continue
		case isOperator(word), start == 0 && takesName, isSubcommand(word) && (end < 10 || plain > 0):
			plain = 1
		case start > 0 && isArgument(word):
			telling, plain = true, 0
			if len(word) == 2 && word[0] == '-' {
				plain = 1 // an option's value
			}
		case plain > 0 && word != "" && !isFiller(word):
			plain--
		default:
			at = len(line)
			continue
		}
		if end = start + len(word); len(word) < len(whole) {
			break
		}
	}
	code := strings.TrimRight(line[:end], "|&>; ")
	if telling || ordered && (strings.Contains(code, " ") || isScript(code)) {
		return code
	}
	return ""
}

// wordEnd returns the offset of the next blank outside quotes.
func wordEnd(line string, at int) int {
	for ; at < len(line) && line[at] != ' '; at++ {
		if c := line[at]; c == '"' || c == '\'' {
			at += strings.IndexByte(line[at+1:], c) + 1
		}
	}
	return at
}

func isOperator(word string) bool {
	return word == "|" || word == "&&" || word == "||" || word == ">" || word == ">>" || strings.HasSuffix(word, ";")
}

// isArgument knows an option, a path or the like, which prose does not have.
func isArgument(word string) bool {
	return len(word) > 1 && (word[0] == '-' || word[0] == '+' || strings.ContainsAny(word, `/.@$="'<`))
}

func isSubcommand(word string) bool {
	return word == "run" || word == "install" || word == "add" || word == "exec" || word == "dlx" || word == "sudo"
}

func isFiller(word string) bool {
	return text.MatchAny("and or to the a in for with before after then first is if when so from on at", word)
}
