package adapter

import (
	"strings"

	"github.com/doorseal/doorseal/internal/fact"
)

// Instructions reads text that a model is always given, such as AGENTS.md or a rule file.
func Instructions(f *File) { f.instruction("instructions", fact.Auto) }

// OnDemand reads text that a model is given when it or the user asks. Sort says
// what the tool calls it: "command", "subagent", "workflow".
func OnDemand(sort string) Reader {
	return func(f *File) { f.instruction(sort, fact.Model) }
}

// Skill reads a SKILL.md.
func Skill(f *File) {
	f.Bundle = f.Beside(".")
	f.instruction("skill", fact.Model)
}

func (f *File) instruction(sort string, start fact.Start) {
	words := strings.Join(strings.Fields(f.Text), " ")
	if words == "" {
		return
	}
	e := f.Add(fact.Instruction, 0, sort, "", words)
	e.Trigger, e.Start, e.Marks, e.Prompts = sort, start, nil, []Prompt{{Text: f.Text, Line: 1}}
}
