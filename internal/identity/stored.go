package identity

import (
	"slices"
	"strings"

	"github.com/package-url/packageurl-go"
)

// SlugAsWritten is the Slug of a remote identity whose text is exactly address, with any token in it.
// A file that is named after a stored identity keeps that name when more of the URL is taken for a token.
func SlugAsWritten(address string) string { return Identity{kind: Remote, base: address}.Slug() }

// WithoutTokens returns a stored package or command as a scan would identify it: with a digest for each
// token in the address that it is downloaded from, and in those of its registries.
func (id Identity) WithoutTokens() Identity {
	const downloaded = "pkg:generic/"
	if strings.HasPrefix(id.base, downloaded) {
		_, location := id.Package()
		location = strings.TrimPrefix(addressWithoutTokens("https://"+location), "https://")
		id.base = FromPackage(packageurl.TypeGeneric, location, nil).base
	}
	if !strings.Contains(id.qualifiers, QualifierRegistry+"=") {
		return id
	}
	qualifiers := id.Qualifiers()
	registries := strings.Split(qualifiers[QualifierRegistry], ",")
	written := slices.Clone(registries)
	for i, address := range written {
		registries[i] = addressWithoutTokens(address)
	}
	if slices.Equal(registries, written) {
		return id
	}
	slices.Sort(registries)
	qualifiers[QualifierRegistry] = strings.Join(registries, ",")
	id.qualifiers = qualifiers.encode()
	return id
}

// addressWithoutTokens leaves whatever is no URL, or holds no token, exactly as it is.
func addressWithoutTokens(address string) string {
	if id, _ := FromURL(address); id.HasDigest() {
		return id.base
	}
	return address
}
