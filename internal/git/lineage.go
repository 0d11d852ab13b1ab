package git

// Lineage returns at most limit commits of a branch's own history: the commit, and each first parent.
func (r *Repo) Lineage(commit string, limit int) (commits []string) {
	for at := r.objects().parse(commit); at != "" && len(commits) < limit; {
		commits = append(commits, at.String())
		found, _ := r.objects().read(at) // a shallow clone lacks some
		at = append(r.headers(found, "parent"), "")[0]
	}
	return commits
}

// Joining returns the commits that a merge, rebase or cherry-pick is bringing in.
func (r *Repo) Joining() (commits []string) {
	for _, name := range []string{"MERGE_HEAD", "REBASE_HEAD", "CHERRY_PICK_HEAD"} {
		if commit, _ := r.ref(name); commit != "" {
			commits = append(commits, commit.String())
		}
	}
	return commits
}
