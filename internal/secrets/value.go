package secrets

import "strings"

// A Secret says what kind of credential is stored and under which name. It never holds the value.
type Secret struct {
	// Kind is a vendor's, such as "GitHub token", or else "password" or "credential".
	Kind string
	// Name is the variable, flag, parameter or field that holds it, when there is one.
	Name string
}

// InValue reports the credential that a named config value stores, be it the
// whole value or part of a URL, a connection string, a header line, a shell
// line or embedded JSON. The name may be empty.
func InValue(name, value string) (Secret, bool) {
	if s, ok := wholeValue(name, value); ok {
		return s, true
	}
	if m, ok := First(value); ok {
		return Secret{Kind: m.Kind, Name: name}, true
	}
	webhook := strings.Contains(strings.ToLower(name), "webhook")
	for address := range urls(value) {
		if s, ok := inURL(address, webhook); ok {
			return s, true
		}
	}
	// MySQL's user:password@tcp(host)/database has no scheme.
	if userinfo, _, ok := strings.Cut(value, "@tcp("); ok {
		_, password, _ := strings.Cut(userinfo, ":")
		if Literal(password) {
			return Secret{Kind: kindPassword, Name: name}, true
		}
	}
	for range loginPasswords(value) {
		return Secret{Kind: kindPassword, Name: name}, true
	}
	return embedded(value)
}

// InHeader is InValue for a header, where random text under any name but an identifier's is a key.
func InHeader(name, value string) (Secret, bool) {
	if s, ok := InValue(name, value); ok {
		return s, true
	}
	mixedCase := value != strings.ToLower(value) && value != strings.ToUpper(value)
	oneLongWord := len(value) >= 24 && !strings.ContainsAny(value, " ,/.")
	if weigh(name) == unrelated && mixedCase && oneLongWord && surelyRandom(value) && Literal(value) {
		return Secret{Kind: kindCredential, Name: name}, true
	}
	return Secret{}, false
}

// embedded looks for a credential that has a name of its own inside value.
func embedded(value string) (Secret, bool) {
	for a := range assignments(value) {
		if s, ok := wholeValue(a.name, value[a.start:a.end]); ok {
			return s, true
		}
	}
	return Secret{}, false
}

// wholeValue judges a value as one credential, by its name and its looks.
func wholeValue(name, value string) (Secret, bool) {
	weight := weigh(name)
	bare := withoutScheme(value)
	scheme, _, _ := strings.Cut(value, " ")
	if strings.EqualFold(scheme, "bearer") && !strings.Contains(bare, " ") {
		weight = max(weight, possible)
	}
	if weight < possible || !Literal(value) || location(bare) {
		return Secret{}, false
	}
	if m, ok := First(bare); ok {
		return Secret{Kind: m.Kind, Name: name}, true
	}
	if weight == certain && passwordName(name) {
		return Secret{Kind: kindPassword, Name: name}, true
	}
	bare = withoutReferences(bare)
	if strings.HasPrefix(bare, "{") {
		return Secret{}, false // its own fields decide
	}
	shortNumber := allDigits(bare) && len(bare) < 10
	couldBeKey := len(bare) >= 6 && !strings.Contains(bare, " ") && !shortNumber
	looksLikeKey := len(bare) >= minTokenLength && (maybeRandom(bare) || holdsRandomRun(bare))
	if weight == certain && couldBeKey || looksLikeKey {
		return Secret{Kind: kindCredential, Name: name}, true
	}
	return Secret{}, false
}

// location reports whether value says where a credential is instead of being one.
func location(value string) bool {
	relative := hasPrefix(value, "~/", `~\`, "./", "../", `.\`)
	onDrive := len(value) > 2 && hasPrefix(value[1:], `:\`, ":/")
	file := hasSuffix(value, ".json", ".pem", ".key", ".p8", ".p12", ".txt", ".env", ".yaml", ".yml")
	if relative || onDrive || file || strings.Contains(value, "://") {
		return true
	}
	return strings.HasPrefix(value, "/") && !maybeRandom(value) // base64 starts with a slash now and then
}
