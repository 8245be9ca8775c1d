package risk

import "github.com/doorman/doorman/discovery"

// Rule describes one kind of finding. Its text is for every finding of the kind.
type Rule struct {
	ID string
	// Severity is the usual one; a finding's own depends on the circumstances.
	Severity Severity
	Title    string
	// Why says what can go wrong, and Fix what to do about it.
	Why, Fix string

	// A rule looks at one server, at one config, or across the inventory.
	server func(*server) []Finding
	config func(discovery.Config) []Finding
	across func([]*server) []acrossFinding
	// evenIfDisabled keeps the severity for a server that is switched off, where other findings drop to Low.
	evenIfDisabled bool
	unwaivable     bool
}

// An acrossFinding comes from comparing servers. It belongs to one of them, or else is about a group.
type acrossFinding struct {
	Finding
	of    *server
	group []*server
}

// Rules returns every rule, in the order of docs/rules.md.
func Rules() []Rule {
	return []Rule{
		LiteralSecret, forwardedSecret,
		UnpinnedPackage, lookalikePackage, otherRegistry,
		plaintextTransport, tlsDisabled, rawIPHost,
		downloadToShell, inlineCode, encodedPayload, loadTimeCommand, runsAsRoot,
		privilegedContainer, hostMount, broadFilesystem,
		autoApproval, consentSkipped,
		hiddenCharacters, lookalikeCharacters, nameConflict, shadowedServer,
		deniedServer, hardFailedServer,
		toxicCombination,
	}
}
