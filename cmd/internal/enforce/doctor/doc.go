// Package doctor says whether the gate really protects a user in the current
// project: where it is wired, whether it answers, and which registries it obeys.
//
// It changes nothing. It starts a wired command only if that stands in the
// user's or the system's own settings, or is this very binary, because a cloned
// repository can put any program in its settings.
package doctor
