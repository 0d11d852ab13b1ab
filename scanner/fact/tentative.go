package fact

import "slices"

// Whole returns the facts with what was set aside put back, as "list" and a user's policy see them.
func Whole(facts []Fact) []Fact {
	whole := slices.Clone(facts)
	for i := range whole {
		f := &whole[i]
		f.Capabilities, f.Aside = append(slices.Clip(f.Capabilities), f.Aside...), nil
	}
	return whole
}

// Firm returns the facts that are not tentative.
func Firm(facts []Fact) []Fact {
	return slices.DeleteFunc(slices.Clone(facts), func(f Fact) bool { return f.Tentative })
}
