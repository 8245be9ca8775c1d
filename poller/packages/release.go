package packages

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/doorman/doorman/internal/identity"
)

// Use is a package, and the versions of it that are asked for.
type Use struct {
	Identity identity.Identity
	// Versions are pinned. Ranges are the ranges and tags of unpinned use, where * is any version.
	Versions, Ranges []string
	Beside           Beside
	// UserNamed lets the identity's registry be on a private address.
	UserNamed bool
	// Private is set when some machine takes the package from a registry of its own.
	Private bool
}

// Package is what a registry says of a [Use].
type Package struct {
	// Releases has each version once, the pinned ones first.
	Releases []Release
	// Unresolved is why a range came to no version.
	Unresolved string
	// Public is set if the default registry shows the name to anyone, if only as removed.
	Public bool
	// Private is why the name must be kept from third parties. A name that is merely missing is neither.
	Private string
}

// Release is one version of a package. What its registry does not tell is left empty.
type Release struct {
	Version string
	// Unpinned is set if one of the ranges would run it tonight.
	Unpinned bool
	// Missing is set for a pinned version that the registry does not have.
	Missing bool
	// Digest changes when its content does.
	Digest    string
	Published time.Time
	// Deprecated is the publisher's reason for deprecating or yanking it.
	Deprecated    string
	InstallScript bool
	Publisher     string
	Links         Links

	use  Use
	home home
	// listed is the version as the registry spells it, such as 1.0.0 for 1.0.
	listed string
}

// Releases looks up the versions of a use. With an error, only Public and Private are set.
// A package that was unpublished, or replaced by npm's placeholder, is [ErrMissing].
func (s *Store) Releases(ctx context.Context, use Use) (Package, error) {
	at, err := s.find(ctx, use, inFull)
	p := Package{Public: at.public(), Private: at.private}
	if err != nil {
		return p, err
	}
	if at.document.removed() {
		return p, fmt.Errorf("%w any more", ErrMissing)
	}
	for _, version := range use.Versions {
		p.add(at.release(use, version))
	}
	for _, wanted := range use.Ranges {
		version := at.document.pick(wanted)
		if version == "" {
			p.Unresolved = fmt.Sprintf("no version in its registry matches %q", wanted)
			continue
		}
		p.add(at.release(use, version)).Unpinned = true
	}
	return p, nil
}

func (p *Package) add(r Release) *Release {
	i := slices.IndexFunc(p.Releases, func(other Release) bool { return other.Version == r.Version })
	if i < 0 {
		i = len(p.Releases)
		p.Releases = append(p.Releases, r)
	}
	return &p.Releases[i]
}

func (h home) release(use Use, version string) Release {
	listed := h.document.spelling(version)
	v := h.document.Versions[listed]
	r := Release{
		Version: version, Missing: listed == "", Digest: v.digest(), Published: v.Published, Deprecated: v.Deprecated,
		InstallScript: v.InstallScript, Publisher: v.Publisher, use: use, home: h, listed: listed,
	}
	if h.public() && !r.Missing {
		r.Links = Links{Repository: v.Repository, Registry: registryPage(use.Identity, listed)}
	}
	return r
}

// Before returns the release to compare this one with: the approved version if the registry still has it, else
// the highest one below this. A pre-release is that only for another pre-release.
func (r Release) Before(approved string) (Release, bool) {
	d := r.home.document
	if d == nil {
		return Release{}, false
	}
	if d.spelling(approved) != "" {
		return r.home.release(r.use, approved), true
	}
	system := d.system()
	var earlier []string
	for version := range d.Versions {
		if system.Compare(version, r.Version) < 0 && (!d.isPrerelease(version) || d.isPrerelease(r.Version)) {
			earlier = append(earlier, version)
		}
	}
	if len(earlier) == 0 {
		return Release{}, false
	}
	slices.Sort(earlier)
	return r.home.release(r.use, slices.MaxFunc(earlier, system.Compare)), true
}

// document is what a registry offers of one package.
type document struct {
	Ecosystem string
	// Tags name versions; latest is the one that the registry recommends.
	Tags     map[string]string
	Versions map[string]version
}

type version struct {
	Published     time.Time `json:",omitzero"`
	Deprecated    string    `json:",omitzero"`
	InstallScript bool      `json:",omitzero"`
	Publisher     string    `json:",omitzero"`
	Repository    string    `json:",omitzero"`
	// Files is npm's one archive, or the wheels and source archives.
	Files    []file
	Manifest manifest `json:",omitzero"`
}

type file struct {
	URL string
	// Hash is written as npm's integrity is, or as sha256:HEX for PyPI.
	Hash string
	// The rest is for PyPI. Metadata is set if the index serves it apart from the wheel.
	Name, RequiresPython, Yanked string `json:",omitzero"`
	Metadata                     bool   `json:",omitzero"`
}

// digest is "" unless every file has a hash.
func (v version) digest() string {
	var hashes []string
	for _, f := range v.Files {
		hashes = append(hashes, f.Hash)
	}
	if len(hashes) == 0 || slices.Contains(hashes, "") {
		return ""
	}
	slices.Sort(hashes)
	return digest(hashes...)
}

// removed reports that no release is left. npm puts a version such as 0.0.1-security in the place of malware.
func (d *document) removed() bool {
	latest := d.Tags["latest"]
	return strings.Contains(latest, "-security") || latest == "" && len(d.Versions) == 0
}
