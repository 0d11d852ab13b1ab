package safefile

import "os"

// An Owner is a file's user and group.
type Owner struct {
	User  int `json:"user"`
	Group int `json:"group"`
}

// Give hands a file to the owner, as far as this user may. A nil owner leaves it as it is.
func (o *Owner) Give(root *os.Root, name string) {
	o.GiveBy(func(user, group int) error { return root.Lchown(name, user, group) })
}

// GiveBy is like Give, with any kind of chown.
func (o *Owner) GiveBy(chown func(user, group int) error) {
	if o != nil && chown(o.User, o.Group) != nil {
		_ = chown(-1, o.Group) // only root can give a file away
	}
}
