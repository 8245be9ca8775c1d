package secrets

import (
	"iter"
	"net/netip"
	"strings"
)

// loginPasswords yields the password of each login that has no scheme: Oracle's
// user/password@host, and user:password@host:port.
func loginPasswords(text string) iter.Seq[Match] {
	return func(yield func(Match) bool) {
		for start := 0; start < len(text); {
			end := until(text, start, " \t\r\n\"';")
			from, to := loginSpan(text[start:end])
			password := Match{Kind: kindPassword, Start: start + from, End: start + to}
			if from < to && Literal(text[password.Start:password.End]) && !yield(password) {
				return
			}
			start = end + 1
		}
	}
}

// loginSpan locates the password in one word, which may start with NAME= or be a JDBC address.
func loginSpan(word string) (start, end int) {
	end = strings.LastIndexByte(word, '@')
	if end < 0 {
		return 0, 0
	}
	login, server := word[:end], word[end+1:]
	if name, value, ok := strings.Cut(login, "="); ok && isName(name) {
		login = value
	}
	for _, driver := range []string{"jdbc:oracle:thin:", "jdbc:oracle:oci:"} {
		login = strings.TrimPrefix(login, driver)
	}
	userEnd := runEnd(login, 0, "_#$")
	if userEnd == 0 || userEnd == len(login) {
		return 0, 0
	}
	separator, password := login[userEnd], login[userEnd+1:]
	// Packages and images are written alike: owner/name@main, name:tag@sha256:digest.
	oracle := separator == '/' && (isServer(server) || isAlias(server) && unlikeRepository(password))
	if strings.Contains(password, "/") || !oracle && (separator != ':' || !hasPort(server)) {
		return 0, 0
	}
	return end - len(password), end
}

// isServer reports whether the text after an @ is a database's address, as no version or branch is.
func isServer(text string) bool {
	if hasPrefix(text, "//", "(", "tcp://", "tcps://") || hasPort(text) {
		return true
	}
	host, _, _ := strings.Cut(text, "/")
	if _, err := netip.ParseAddr(host); err == nil || host == "localhost" {
		return true
	}
	dot := strings.LastIndexByte(host, '.')
	domain := host[dot+1:]
	return dot > 0 && len(domain) >= 2 && !hasDigit(domain) && isName(host) && !isVersion(host)
}

func hasPort(server string) bool {
	const maxDigits = len("65535")
	_, rest, _ := strings.Cut(server, ":")
	port := rest[:until(rest, 0, "/:?")]
	return allDigits(port) && len(port) <= maxDigits
}

// isAlias reports whether text could be a bare host or a name from tnsnames.ora, rather than a version, branch or commit.
func isAlias(text string) bool {
	name, _, _ := strings.Cut(text, "/")
	usualBranch := oneOf(name, "", "main", "master", "latest", "next", "dev", "develop", "stable", "HEAD")
	commit := strings.Trim(name, "0123456789abcdef") == ""
	return isName(name) && !usualBranch && !commit && !isVersion(name)
}

func isVersion(text string) bool { return hasDigit(head(strings.TrimPrefix(text, "v"), 1)) }

// unlikeRepository reports whether a word has the symbols, or the capitals and digits, that passwords have and repositories seldom do.
func unlikeRepository(word string) bool {
	return !isName(word) || hasDigit(word) && word != strings.ToLower(word)
}
