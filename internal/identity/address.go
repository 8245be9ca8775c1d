package identity

import (
	"net/netip"
	"strconv"
	"strings"
)

// An address is a remote identity, taken apart.
type address struct {
	// port is "" for the scheme's default.
	scheme, host, port string
	path               []string
}

func addressOf(id Identity) address {
	scheme, rest, _ := strings.Cut(id.base, "://")
	authority, path, hasPath := strings.Cut(rest, "/")
	a := address{scheme: scheme}
	a.host, a.port = splitPort(authority)
	if hasPath {
		a.path = strings.Split(path, "/")
	}
	return a
}

// fixedPath returns the path without a last *, which stands for any rest of a path, or none.
func (a address) fixedPath() (path []string, openEnded bool) {
	last := len(a.path) - 1
	if last >= 0 && a.path[last] == "*" {
		return a.path[:last], true
	}
	return a.path, false
}

// endpoint is what a folded path has for /mcp and /sse, which are one server's two transports.
const endpoint = "mcp"

// folded returns the one spelling of all the addresses that a denial takes for the same.
func (a address) folded() address {
	if defaultPort(a.scheme) != 0 {
		a.scheme = "http"
	}
	if a.port == "80" || a.port == "443" {
		a.port = ""
	}
	a.host = foldHost(a.host)
	var path []string
	for _, segment := range a.path {
		segment = strings.ToLower(segment)
		switch segment {
		case "":
		case "sse":
			path = append(path, endpoint)
		default:
			path = append(path, segment)
		}
	}
	a.path = path
	return a
}

// withoutEndpoint returns a folded path up to its /mcp or /sse.
func withoutEndpoint(path []string) []string {
	for len(path) > 0 && path[len(path)-1] == endpoint {
		path = path[:len(path)-1]
	}
	return path
}

// The machine itself, as it and as its containers call it.
const localhost, dockerHost = "localhost", "host.docker.internal"

// foldHost drops www., writes an IP address in its usual form, and writes each name of the machine itself as localhost.
func foldHost(host string) string {
	ip, isIP := parseIP(host)
	switch {
	case isIP && (ip.IsLoopback() || ip.IsUnspecified()):
		return localhost
	case isIP:
		return ip.String()
	case host == dockerHost || host == "localhost.localdomain" || strings.HasSuffix(host, ".localhost"):
		return localhost
	}
	return strings.TrimPrefix(host, "www.")
}

// parseIP also reads the short forms that clients accept, such as 127.1 and 0x7f000001.
func parseIP(host string) (netip.Addr, bool) {
	if strings.HasPrefix(host, "[") {
		ip, err := netip.ParseAddr(strings.Trim(host, "[]"))
		return ip.Unmap(), err == nil
	}
	if host == "" || host[0] < '0' || host[0] > '9' {
		return netip.Addr{}, false
	}
	parts := strings.Split(host, ".")
	if len(parts) > 4 {
		return netip.Addr{}, false
	}
	var value uint64
	for i, part := range parts {
		// The last number fills all the bytes that are left.
		bits := 8
		if i == len(parts)-1 {
			bits = 8 * (4 - i)
		}
		number, err := strconv.ParseUint(part, 0, bits)
		if err != nil {
			return netip.Addr{}, false
		}
		value = value<<bits | number
	}
	return netip.AddrFrom4([4]byte{byte(value >> 24), byte(value >> 16), byte(value >> 8), byte(value)}), true
}
