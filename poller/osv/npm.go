package osv

import (
	"context"
	"net/url"
	"slices"
	"sync"

	"deps.dev/util/semver"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/doorman/doorman/discovery/launch/pkgindex"
	"github.com/doorman/doorman/internal/host"
)

// npmTypes prefers the short form of a package's document.
const npmTypes = "application/vnd.npm.install-v1+json, application/json;q=0.8"

// npm is the user's npm registry.
type npm struct {
	pkgindex.NPM
	client *reader
}

// npmResolver reads the user's settings only once a package needs them.
func npmResolver(m host.Machine) resolver {
	load := sync.OnceValues(func() (npm, error) {
		settings, err := pkgindex.ReadNPM(m)
		return npm{NPM: settings, client: connect(settings.Default.Address, npmTypes)}, err
	})
	return func(ctx context.Context, name string, ranges []string) (resolution, error) {
		n, err := load()
		switch {
		case err != nil:
			return unreadable(err)
		case n.OwnScope(name):
			return resolution{private: "its scope has a registry of its own"}, nil
		}
		return resolve(n.Default, ranges, func() (releases, error) { return n.releases(ctx, name) })
	}
}

func (n npm) releases(ctx context.Context, name string) (releases, error) {
	reply, err := n.client.get(ctx, "/"+url.PathEscape(name))
	if err != nil {
		return releases{}, err
	}
	if err := refusal(reply); err != nil {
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
	r := releases{system: semver.NPM, tags: body.Tags, avoided: map[string]bool{}}
	for version, about := range body.Versions {
		r.avoided[version] = truthy(about.Deprecated)
	}
	return r, nil
}

// truthy reads a field that is a reason or a boolean.
func truthy(value jsontext.Value) bool {
	return !slices.Contains([]string{"", `""`, "false", "null"}, string(value))
}
