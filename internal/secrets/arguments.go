package secrets

import (
	"cmp"
	"iter"
	"strings"
)

// InArguments yields the index of each argument that stores a credential.
func InArguments(args []string) iter.Seq2[int, Secret] {
	return func(yield func(int, Secret) bool) {
		for i := range args {
			if s, ok := inArgument(args, i); ok && !yield(i, s) {
				return
			}
		}
	}
}

func inArgument(args []string, i int) (Secret, bool) {
	arg := args[i]
	name := nameOfArgument(args, i)
	if s, ok := InValue(name, arg); ok {
		return s, true
	}
	if loginPassword(args, i) {
		return Secret{Kind: kindPassword, Name: cmp.Or(name, "-p")}, true
	}
	// A header that was split at its spaces: "X-Api-Key:" "KEY", or "Authorization:" "Bearer" "KEY".
	header, hasColon := strings.CutSuffix(argumentAt(args, i-1), ":")
	if hasColon && isName(header) || strings.EqualFold(header, "bearer") {
		return wholeValue(header, arg)
	}
	if shortFlagHoldsKey(name, arg) {
		return Secret{Kind: kindCredential, Name: name}, true
	}
	return Secret{}, false
}

// argumentAt returns args[i], or "" before the first.
func argumentAt(args []string, i int) string {
	if i < 0 {
		return ""
	}
	return args[i]
}

// nameOfArgument returns the argument before args[i] if it names it: a flag, or the K of "--headers K V".
func nameOfArgument(args []string, i int) string {
	arg := args[i]
	name := argumentAt(args, i-1)
	if strings.HasPrefix(arg, "-") || !isName(name) {
		return ""
	}
	flag := argumentAt(args, i-2)
	if strings.HasPrefix(name, "-") || oneOf(flag, "--headers", "--header", "-H") {
		return name
	}
	// In "--env NAME IMAGE", what follows the name is no value.
	isLast := i == len(args)-1
	if flag == "--env" && !isLast && TokenLike(arg) && !strings.ContainsAny(arg, "/:") {
		return name
	}
	return ""
}

// shortFlagHoldsKey reports whether random text follows a flag that may stand for key, token, password or secret.
func shortFlagHoldsKey(flag, arg string) bool {
	switch flag {
	case "-k", "-t":
		return !strings.ContainsAny(arg, "/:") && surelyRandom(arg)
	case "-p", "-s": // as often a package or a server, whose names have a - or an @
		return !strings.ContainsAny(arg, "/:-@") && surelyRandom(arg)
	}
	return false
}

// loginPassword reports whether args[i] is the password of -u NAME -p WORD, -uNAME -pWORD or -u NAME:WORD.
func loginPassword(args []string, i int) bool {
	before := func(n int) string { return argumentAt(args, i-n) }
	afterUser := before(2) == "-u" || strings.HasPrefix(before(1), "-u") && before(1) != "-u"
	afterFile := strings.ContainsAny(before(1), `./\=`) // python -u server.py -port
	password := ""
	switch {
	case before(1) == "-p" && (before(3) == "-u" || before(2) == "sshpass"):
		password = args[i]
	case strings.HasPrefix(args[i], "-p") && afterUser && !afterFile:
		password = args[i][len("-p"):]
	case oneOf(before(1), "-u", "--user"):
		// A container's user and group are numbers, or the same word twice.
		user, rest, _ := strings.Cut(args[i], ":")
		if maybeRandom(rest) && user != rest {
			password = rest
		}
	}
	isPort := strings.Trim(password, "0123456789:.") == ""
	return !isPort && Literal(password)
}
