package catalog

import (
	"math/bits"

	"github.com/doorman/doorman/registry/manifest"
)

// Traits are the three things that together let injected text steal data.
type Traits uint8

// The traits.
const (
	PrivateData Traits = 1 << iota
	UntrustedContent
	WayOut

	AllTraits = PrivateData | UntrustedContent | WayOut
)

// Count returns how many of the three are set.
func (t Traits) Count() int { return bits.OnesCount8(uint8(t)) }

// TraitsOf returns what to assume of a capability, where the catalog does not know the server.
func TraitsOf(c manifest.Capability) Traits {
	switch c {
	case manifest.Network, manifest.Browser:
		return UntrustedContent | WayOut
	case manifest.Messaging, manifest.Code:
		return AllTraits
	case manifest.Shell:
		return PrivateData | WayOut
	}
	return PrivateData
}
