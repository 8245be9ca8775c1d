// Package enforce puts calls to the gate, which itself takes only plain values.
//
// [Policy] gathers those values from the machine, [WithConsent] spends a person's yes,
// and [Record] logs a decision. The hook and the proxy share these, so that they cannot
// disagree. [AnswerHook] is a whole run of the hook: it reads one payload, finds the live
// definition of the server behind it, asks the gate, and answers in the client's protocol.
package enforce
