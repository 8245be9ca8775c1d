package review

import (
	"path/filepath"

	"github.com/doorman/doorman/discovery/risk"
	"github.com/doorman/doorman/discovery/risk/policy"
	"github.com/doorman/doorman/registry"
)

// The rules about the registry itself.
var (
	invalidEntry = risk.Rule{
		ID: "invalid-entry", Severity: risk.High, Title: "Malformed registry entry",
		Why: "The entry does not do what it seems to.", Fix: "correct the entry, or remove it",
	}
	forbiddenAllow = risk.Rule{
		ID: "forbidden-allow", Severity: risk.Critical, Title: "A denied or failed server is on the allowlist",
		Why: "A gate that reads only names would let it through.", Fix: "remove the allow; `doorman poll --write --only revocations` does",
	}
	unliftedFailure = risk.Rule{
		ID: "unlifted-failure", Severity: risk.Critical, Title: "A hard fail was removed without a lift",
		Why: "A server can serve clean text for one night.", Fix: "restore the denial, then run `doorman lift` on it",
	}
	rewrittenLedger = risk.Rule{
		ID: "rewritten-ledger", Severity: risk.Critical, Title: "The ledger was rewritten",
		Why: "The ledger is the registry's memory of hard fails.", Fix: "restore the line; a ledger only grows",
	}
	unconfirmed = risk.Rule{
		ID: "unconfirmed-grade", Severity: risk.High, Title: "A source does not confirm the entry",
		Why: "Anyone can type an A.",
		Fix: "let `doorman poll` write grades and `doorman lift` remove denials, or use `doorman allow`, which claims no grade",
	}
)

// Rules describes every finding that a review adds to the scan's.
func Rules() []risk.Rule {
	return append(policy.Rules(), invalidEntry, forbiddenAllow, unliftedFailure, rewrittenLedger, unconfirmed)
}

// finding reports an entry that breaks a rule. file is the name of one of r's files.
func finding(rule risk.Rule, r *registry.Registry, file string, e registry.Entry, message string) risk.Finding {
	id := r.Portable(e.Identity)
	return risk.Finding{
		Rule: rule.ID, Severity: rule.Severity, Path: filepath.Join(r.Dir, file), Line: e.Line, Server: e.Key, Identity: id,
		Message: message, Fix: rule.Fix, Fingerprint: risk.Fingerprint(rule.ID, e.Key, id.String(), message),
	}
}
