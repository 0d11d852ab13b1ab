package script

// A slot is a variable or a field.
type slot struct {
	name  string
	value *value
	// born is the clock's reading when it was made.
	born int
	// guessed marks a field of an unknown value that was read and never set.
	guessed bool
}

// A table holds slots in the order in which they were made.
type table struct {
	slots []*slot
	index map[string]*slot
}

func (t *table) all() []*slot {
	if t == nil {
		return nil
	}
	return t.slots
}

func (t *table) find(name string) *slot {
	if t != nil && t.index != nil {
		return t.index[name]
	}
	for _, s := range t.all() {
		if s.name == name {
			return s
		}
	}
	return nil
}

func (t *table) add(s *slot) *slot {
	if t.slots == nil {
		t.slots = make([]*slot, 0, 4)
	}
	t.slots = append(t.slots, s)
	if t.index != nil {
		t.index[s.name] = s
	} else if len(t.slots) > 12 {
		t.index = make(map[string]*slot, 2*len(t.slots))
		for _, s := range t.slots {
			t.index[s.name] = s
		}
	}
	return s
}

type scope struct {
	table
	parent   *scope
	function bool
	// class is set in a class's body, whose names its methods do not see.
	class *value
}

func (s *scope) lookup(name string) *slot {
	for ; s != nil; s = s.parent {
		if found := s.find(name); found != nil {
			return found
		}
	}
	return nil
}

func (s *scope) enclosingFunction() *scope {
	for !s.function {
		s = s.parent
	}
	return s
}

// paths lets the interpreter take every branch, and then merge what they did.
type paths struct {
	// clock ticks at the start of each arm, and arm is its reading for the current one, or 0.
	clock, arm int
	// trail holds the earlier values of the slots that the open arms changed.
	trail []change
	// uncertain is set once the program may have ended.
	uncertain bool
}

type change struct {
	slot  *slot
	value *value
}

// put sets a name in a table.
func (p *paths) put(t *table, name string, v *value) *slot {
	if s := t.find(name); s != nil {
		p.set(s, v)
		return s
	}
	return t.add(&slot{name: name, value: v, born: p.clock})
}

func (p *paths) set(s *slot, v *value) {
	if s.born < p.arm {
		p.trail = append(p.trail, change{s, s.value})
	}
	s.value, s.guessed = v, false
}

// branch runs each arm from the same state. Afterwards a slot holds whatever any
// of them left in it. Unless the arms are exhaustive, none may have run.
func (p *paths) branch(arms int, exhaustive bool, run func(arm int)) {
	type outcome struct {
		value        *value
		arms, latest int
	}
	var outcomes map[*slot]*outcome
	var order []*slot
	outer, mark := p.arm, len(p.trail)
	for arm := range arms {
		p.clock++
		p.arm = p.clock
		run(arm)
		for i := len(p.trail) - 1; i >= mark; i-- {
			s := p.trail[i].slot
			o := outcomes[s]
			if o == nil {
				if o = (&outcome{latest: -1}); outcomes == nil {
					outcomes = map[*slot]*outcome{}
				}
				outcomes[s], order = o, append(order, s)
			}
			if o.latest != arm {
				o.value, o.arms, o.latest = either(o.value, s.value), o.arms+1, arm
			}
			s.value = p.trail[i].value
		}
		p.trail = p.trail[:mark]
	}
	p.arm = outer
	for _, s := range order {
		if o := outcomes[s]; exhaustive && o.arms == arms {
			p.set(s, o.value)
		} else {
			p.set(s, either(o.value, s.value))
		}
	}
}

// perhaps runs code that may not run.
func (p *paths) perhaps(body func()) { p.branch(1, false, func(int) { body() }) }
