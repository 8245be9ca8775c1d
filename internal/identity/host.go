package identity

import (
	"net/netip"
	"slices"
	"strings"

	"github.com/doorman/doorman/internal/secrets"
)

// Host returns a remote server's host, without port or brackets. A token in it is a digest.
func (id Identity) Host() string {
	if id.kind != Remote {
		return ""
	}
	_, authority, _, _ := splitURL(id.base)
	name, _ := splitPort(authority)
	return strings.Trim(name, "[]")
}

// HostWithoutTokens writes each label that is a token as ~ and its digest. The last label
// stays: it is a top-level domain or a machine's own name, and says whether the host is private.
func HostWithoutTokens(name string) string {
	labels := strings.Split(name, ".")
	for i, label := range labels[:len(labels)-1] {
		if secrets.TokenInHost(label) {
			labels[i] = "~" + Digest(strings.ToLower(label))
		}
	}
	return strings.Join(labels, ".")
}

// Loopback reports whether a remote server is on the machine itself.
func (id Identity) Loopback() bool {
	name := id.Host()
	if addr, err := netip.ParseAddr(name); err == nil {
		return addr.Unmap().IsLoopback() || addr.IsUnspecified()
	}
	return id.kind == Remote && (name == "" || name == "localhost" || strings.HasSuffix(name, ".localhost"))
}

// Plaintext reports whether traffic to a remote server leaves the machine unencrypted.
func (id Identity) Plaintext() bool {
	return (strings.HasPrefix(id.base, "http://") || strings.HasPrefix(id.base, "ws://")) && !id.Loopback()
}

// Private reports whether a remote server's host cannot be a public one.
func (id Identity) Private() bool {
	if id.kind != Remote {
		return false
	}
	name := id.Host()
	if addr, err := netip.ParseAddr(name); err == nil {
		return PrivateAddr(addr)
	}
	dot := strings.LastIndexByte(name, '.')
	if dot < 0 {
		return true
	}
	last := name[dot+1:]
	// A number in last place is one of the short spellings of an IP address.
	endsInNumber := last == "" || last[0] <= '9'
	return endsInNumber || slices.Contains(privateDomains, last) || strings.HasSuffix(name, ".ts.net")
}

var privateDomains = []string{"localhost", "local", "localdomain", "internal", "intranet", "private", "corp", "home", "lan", "arpa", "svc"}

// PrivateAddr reports whether an address is not routed on the public internet.
func PrivateAddr(addr netip.Addr) bool {
	addr = addr.Unmap()
	carrierNAT := netip.PrefixFrom(netip.AddrFrom4([4]byte{100, 64}), 10)
	return !addr.IsGlobalUnicast() || addr.IsPrivate() || carrierNAT.Contains(addr)
}
