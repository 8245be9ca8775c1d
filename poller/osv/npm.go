package osv

import (
	"cmp"
	"context"
	"net/url"
	"slices"
	"sync"

	"deps.dev/util/semver"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/doorman/doorman/discovery/launch/pkgindex"
	"github.com/doorman/doorman/internal/host"
)

// npm is the user's npm registry.
type npm struct {
	pkgindex.NPM
	client *reader
}

func newNPM(m host.Machine) lookUp {
	load := sync.OnceValues(func() (npm, error) {
		settings, err := pkgindex.ReadNPM(m)
		return npm{settings, connect(settings.Default.Address, "application/vnd.npm.install-v1+json, application/json;q=0.8")}, err
	})
	return func(ctx context.Context, name string, ranges []string) (lookup, error) {
		n, err := load()
		switch {
		case err != nil:
			return unreadable(err)
		case n.OwnScope(name):
			return lookup{private: "its scope has a registry of its own"}, nil
		}
		return resolve(n.Default, ranges, func() (releases, error) { return n.releases(ctx, name) })
	}
}

func (n npm) releases(ctx context.Context, name string) (releases, error) {
	reply, err := n.client.get(ctx, "/"+url.PathEscape(name))
	if err = cmp.Or(err, refusal(reply)); err != nil {
		return releases{}, err
	}
	var body struct {
		Name     string            `json:"name"`
		Tags     map[string]string `json:"dist-tags"`
		Versions map[string]struct {
			Deprecated jsontext.Value `json:"deprecated"`
		} `json:"versions"`
	}
	if err := reply.Decode(&body); err != nil {
		return releases{}, err
	}
	if body.Name == "" && body.Tags == nil && body.Versions == nil {
		return releases{}, reply.Unexpected()
	}
	r := releases{semver.NPM, body.Tags, make(map[string]bool, len(body.Versions))}
	for version, about := range body.Versions {
		r.avoided[version] = truthy(about.Deprecated)
	}
	return r, nil
}

// truthy reads a field that is a reason or a boolean.
func truthy(value jsontext.Value) bool {
	return !slices.Contains([]string{"", `""`, "false", "null"}, string(value))
}
