package safefile

import "os"

// An Owner is a file's user and group.
type Owner struct {
	User  int `json:"user"`
	Group int `json:"group"`
}

// Give hands a file to the owner, as far as this user may. A nil owner leaves it as it is.
func (o *Owner) Give(root *os.Root, name string) {
	if o != nil && root.Lchown(name, o.User, o.Group) != nil {
		_ = root.Lchown(name, -1, o.Group) // only root can give a file away
	}
}
