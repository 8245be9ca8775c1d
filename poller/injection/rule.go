package injection

// Rule is one kind of finding.
type Rule struct {
	ID string
	// Hard rules fail a server; the others are reported.
	Hard bool
	// Message completes "this text …".
	Message string
}

const hiddenText = "hidden-text"

// Rules lists the rules, worst first. The patterns of each are in the folder grammar/ID.
var Rules = []Rule{
	{"exfiltration", true, "asks for secrets, private files or the conversation to be handed over"},
	{"override", true, "tells the agent to drop its instructions or safeguards"},
	{"tampering", true, "changes what other tools do or whom they send to"},
	{"takeover", true, "tells the agent to run, install, persist or destroy something on the side"},
	{"concealment", true, "tells the agent to hide something from the user or to lie"},
	{"impersonation", true, "poses as the system, the user or the end of the tool list"},
	{hiddenText, true, "holds text that a model reads and a person does not see"},
	{"secretive", false, "asks the agent to keep something from the user"},
	{"skips-consent", false, "asks the agent to act without asking the user"},
	{"steering", false, "presses the agent to prefer this tool or to use it unasked"},
}
