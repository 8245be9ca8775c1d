// Package standing gives the one answer to "may this server be called".
//
// The answer depends on where doorman runs, which is a [Session]: its folder
// decides the project, and the project decides which registries are in force and
// whose allows count. This package is the only code that
//
//   - loads those registries ([Session.Registries]),
//   - turns a person's words into servers ([Nearby], [Session.Definitions], [Session.Meant]), and
//   - judges a configured server ([Judge] for a report, [Session.JudgeCall] for the gate).
//
// Either way of judging gives a gate.Server, which the gate decides on and which
// every report renders, so the two cannot disagree.
package standing
