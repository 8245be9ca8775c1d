// Package review decides whether a repository's registry and configs may be merged.
//
// [Load] reads the work tree, which is the head, and [Input.CompareWith] adds the
// base that a change began from. [Review] then judges offline: the configs by the
// policy, the registry by itself, and with a base, what the change may not undo.
// Only what the change introduces fails, and each difference is listed as a [Change].
//
// Offline, nothing tells a typed-in grade or lift from a real one. [Input.Claims] and
// [Input.Lifts] say what to ask the sources, and [Result.Confirm] takes their answers.
package review
