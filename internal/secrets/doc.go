// Package secrets recognises credentials. It imports nothing of doorman's.
//
// It answers three questions, each with its own tolerance for error:
//
//   - Find: does this free text hold a credential? Only unmistakable shapes
//     count, since a false alarm blocks a tool call.
//   - InValue, InHeader, InArguments and InURL: does this part of a config store one?
//     Names count as evidence; references and placeholders are not secrets.
//     A URL's host and path have no names, so TokenInHost and TokenInPath go by spelling.
//   - Redact: what of this text is safe to show? Whatever is in doubt goes.
//
// All of them take time in proportion to their input.
package secrets
