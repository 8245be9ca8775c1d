package sandbox

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/doorman/doorman/internal/host"
	"github.com/doorman/doorman/internal/weburl"
)

// NetworkVariable reports whether a variable, in whichever case, names a proxy or the certificates to trust.
func NetworkVariable(name string) bool {
	return slices.Contains([]string{
		"HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE",
	}, strings.ToUpper(name))
}

// goOnline gives a box the machine's way to the network, less a proxy's login. An image brings its own certificates.
func (p *plan) goOnline(m host.Machine) {
	p.Online = true
	p.NoUnixSockets = !scopesSockets()
	for name, value := range m.Env {
		isPath := filepath.IsAbs(value)
		if !NetworkVariable(name) || isPath && p.Image != "" {
			continue
		}
		if isPath {
			p.show(value)
		}
		p.Env = append(p.Env, name+"="+weburl.WithoutLogins(value))
	}
}
