// Package needs finds the capabilities that a project's prompts keep asking for,
// and says which of them an installed server covers and which a candidate claims.
//
// A Tally streams Claude Code's transcripts and counts the typed prompts against
// a fixed table of capabilities. Assess sets that against the installed servers
// and a Catalogue of offers: an Offer whose own words claim a need is a Candidate
// for it. Survey does both for a project, and returns a Report.
//
// The package uses no network, and all that it keeps of a prompt is a redacted
// excerpt. A match is one of words only, so the best verdict that a candidate can
// get is "worth-measuring".
package needs
