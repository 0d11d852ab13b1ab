package fact

// Traits of an [Audit] fact, which is either Affected or Unaudited.
const (
	Affected  = "affected"  // an advisory applies to a dependency
	Malware   = "malware"   // the advisory is of a malicious package
	Uncertain = "uncertain" // it may not apply to this version
	Unaudited = "unaudited" // a lockfile was left out
)

// NoData is the name of an [Audit] fact for an ecosystem whose advisories were not imported.
const NoData = "no-data"
