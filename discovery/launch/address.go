package launch

import (
	"slices"

	"github.com/doorman/doorman/internal/identity"
	"github.com/doorman/doorman/internal/secrets"
)

// Address returns a URL's identity and its secret-free spelling. Either is
// zero when the URL does not give one.
func Address(url string) (id identity.Identity, spelling string) {
	url = WithFallbacks(url)
	if _, stray := secrets.StrayPassword(url); stray {
		return identity.Identity{}, ""
	}
	id, _ = identity.FromURL(url)
	spelling, _ = identity.Spelling(url)
	return id, spelling
}

// secretFreeAddress writes an address for a qualifier: as its identity, else as the variable that it is, else as a digest.
func secretFreeAddress(address string) string {
	if address == "" {
		return ""
	}
	if id, _ := Address(address); !id.IsZero() {
		return id.String()
	}
	if isReference(address) {
		return address
	}
	return "~" + identity.Digest(address)
}

// otherRegistries returns the addresses that are not among the public ones, as a qualifier's value.
func otherRegistries(addresses []string, public ...string) string {
	var others []string
	for _, address := range addresses {
		if written := secretFreeAddress(address); written != "" && !slices.Contains(public, written) {
			others = append(others, written)
		}
	}
	return joinSet(others)
}
