// Package weburl says where a request would go, for code that must not send a credential astray.
package weburl

import (
	"cmp"
	"errors"
	"net"
	"net/netip"
	"net/url"
	"regexp"
	"strings"
)

// Origin returns an address's scheme, host and port, in one spelling.
func Origin(u *url.URL) string {
	port := "80"
	if u.Scheme == "https" {
		port = "443"
	}
	return u.Scheme + "://" + net.JoinHostPort(strings.ToLower(u.Hostname()), cmp.Or(u.Port(), port))
}

// SameOrigin reports whether two addresses have one scheme, host and port.
func SameOrigin(a, b *url.URL) bool { return Origin(a) == Origin(b) }

// Private reports whether nobody on the network can read what is sent to an address.
func Private(u *url.URL) bool { return u.Scheme == "https" || u.Scheme == "http" && Loopback(u) }

// Loopback reports whether an address is on this machine. It is stricter than an
// identity's Loopback, since a resolver may send a name below localhost elsewhere.
func Loopback(u *url.URL) bool {
	ip, _ := netip.ParseAddr(u.Hostname())
	return ip.IsLoopback() || u.Hostname() == "localhost"
}

// WithoutLogins takes the user name and password out of each address in a text.
func WithoutLogins(text string) string {
	return regexp.MustCompile(`://[^/\s"']*@`).ReplaceAllString(text, "://")
}

// Cause drops the method and the address that net/http puts before an error. An address may hold a secret.
func Cause(err error) error {
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return failed.Err
	}
	return err
}
