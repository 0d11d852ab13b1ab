package main

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/doorseal/doorseal/internal/testenv"
)

//go:generate go test -run TestCommandsPage -update

// TestCommandsPage keeps the reference of commands and flags in step with --help.
func TestCommandsPage(t *testing.T) {
	var index, sections strings.Builder
	root := rootCommand()
	for _, group := range root.Groups() {
		fmt.Fprintf(&index, "\n| %s | |\n|---|---|\n", strings.TrimSuffix(group.Title, ":"))
		for _, cmd := range root.Commands() {
			if cmd.GroupID == group.ID && cmd.IsAvailableCommand() {
				fmt.Fprintf(&index, "| [`%s`](#doorseal-%[1]s) | %s |\n", cmd.Name(), markdownCell(cmd.Short))
				describeCommand(&sections, cmd, "##")
			}
		}
	}
	testenv.GoldenSection(t, "../../docs/reference/commands.md", index.String()+sections.String())
}

// describeCommand writes the section of a command, and those of the commands below it.
func describeCommand(page *strings.Builder, cmd *cobra.Command, heading string) {
	fmt.Fprintf(page, "\n%s %s\n\n%s\n", heading, cmd.CommandPath(), cmp.Or(cmd.Long, cmd.Short+"."))
	if !cmd.HasSubCommands() || cmd.HasAvailableLocalFlags() {
		usage := strings.TrimSpace(cmd.UseLine() + "\n\n" + cmd.Example)
		fmt.Fprintf(page, "\n```text\n%s\n```\n", usage)
	}
	if cmd.HasAvailableLocalFlags() {
		page.WriteString("\n| Flag | Default | Meaning |\n|---|---|---|\n")
		cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) {
			if !flag.Hidden {
				page.WriteString(flagRow(flag))
			}
		})
	}
	for _, sub := range cmd.Commands() {
		if sub.IsAvailableCommand() {
			describeCommand(page, sub, "###")
		}
	}
}

func flagRow(flag *pflag.Flag) string {
	argument, usage := pflag.UnquoteUsage(flag)
	name := strings.TrimSpace("--" + flag.Name + " " + argument)
	if flag.Shorthand != "" {
		name = "-" + flag.Shorthand + ", " + name
	}
	value := "`" + flag.DefValue + "`"
	switch flag.DefValue {
	case "", "false", "[]", "0", "0s":
		value = ""
	}
	return fmt.Sprintf("| `%s` | %s | %s |\n", strings.ReplaceAll(name, "|", `\|`), value, markdownCell(usage))
}

func markdownCell(text string) string {
	return strings.NewReplacer("|", `\|`, "*", `\*`, "<", `\<`, "\n", " ").Replace(text)
}
