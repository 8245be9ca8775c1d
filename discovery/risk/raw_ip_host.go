package risk

import (
	"net/netip"
	"strings"
)

var rawIPHost = Rule{
	ID: "raw-ip-host", Severity: Medium, server: findRawIPHost,
	Title: "A remote server is known only by an IP address",
	Why: "An address says nothing of who runs it, and passes to someone else when it is released. Low on a private network; " +
		"quiet on loopback.",
	Fix: "Use a host name that its owner holds a certificate for.",
}

func findRawIPHost(s *server) []Finding {
	host := s.Identity.Host()
	_, err := netip.ParseAddr(host)
	usualForm := err == nil
	if !usualForm && !isNumericHost(host) || s.Identity.Loopback() {
		return nil
	}
	f := Finding{Line: s.addressLine(), Message: "the host is the bare address " + host}
	if usualForm && s.Identity.Private() {
		f.Severity = Low
	}
	return []Finding{f}
}

// isNumericHost recognises the other ways to write an address that clients take, such as 3405803783 or 0xcb007107.
func isNumericHost(host string) bool {
	if strings.HasPrefix(host, "0x") {
		return consistsOf(host, "0123456789abcdefx.")
	}
	return host != "" && consistsOf(host, "0123456789.")
}
