package fspath

import "strings"

// Braces expands every "{a,b}" in a pattern. One with very many is left as it is.
func Braces(pattern string) []string {
	const mostGroups = 10
	if groups := strings.Count(pattern, "{"); groups == 0 || groups > mostGroups || len(pattern) > 4096 {
		return []string{pattern}
	}
	return expandBraces(nil, "", pattern)
}

// expandBraces appends each expansion of rest to all, with done in front.
func expandBraces(all []string, done, rest string) []string {
	const most = 1024
	start := strings.IndexByte(rest, '{')
	choices, from, depth := make([]string, 0, 8), start+1, 0
	for i := from; start >= 0 && i < len(rest); i++ {
		switch c := rest[i]; {
		case c == '{':
			depth++
		case c == '}' && depth > 0:
			depth--
		case c == ',' && depth == 0:
			choices, from = append(choices, rest[from:i]), i+1
		case c == '}':
			done += rest[:start]
			for _, choice := range append(choices, rest[from:i]) {
				if len(all) < most {
					all = expandBraces(all, done, choice+rest[i+1:])
				}
			}
			return all
		}
	}
	return append(all, done+rest)
}
