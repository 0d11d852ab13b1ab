package packages

import "strings"

// IsExact tells one version from a range or a tag. Outside Python, "1.2" stands for the newest 1.2.x.
func IsExact(ecosystem, version string) bool {
	version = strings.TrimPrefix(version, "v")
	release := version[:strings.IndexAny(version+"-", "-+")]
	if ecosystem == "Go" && len(version) >= 7 && strings.Trim(version, "0123456789abcdef") == "" {
		return true // a commit
	}
	return release != "" && release[0] >= '0' && release[0] <= '9' && !strings.ContainsAny(release, "xX") && !strings.ContainsAny(version, "*<>|, ") &&
		(ecosystem == "PyPI" || strings.Count(release, ".") >= 2)
}
