package osv

import (
	"bytes"
	"context"
	"encoding/xml"
	"errors"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"
	"sync"

	"deps.dev/util/semver"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/doorman/doorman/discovery/launch/pkgindex"
	"github.com/doorman/doorman/internal/host"
	"github.com/doorman/doorman/internal/identity"
	"github.com/doorman/doorman/poller"
)

const simpleTypes = "application/vnd.pypi.simple.v1+json, text/html;q=0.5"

// pypi is the user's Python indexes.
type pypi struct {
	index pkgindex.Index
	// api is the JSON API beside the default index, which only some have.
	api, simple *reader
	extra       []*reader
}

// pypiResolver reads the user's settings only once a package needs them.
func pypiResolver(m host.Machine) resolver {
	load := sync.OnceValues(func() (pypi, error) {
		settings, err := pkgindex.ReadPython(m)
		address := strings.TrimRight(settings.Default.Address, "/")
		p := pypi{
			index:  settings.Default,
			api:    connect(strings.TrimSuffix(address, "/simple"), "application/json"),
			simple: connect(address, simpleTypes),
		}
		for _, extra := range settings.Extra {
			p.extra = append(p.extra, connect(extra, simpleTypes))
		}
		return p, err
	})
	return func(ctx context.Context, name string, ranges []string) (resolution, error) {
		p, err := load()
		if err != nil {
			return unreadable(err)
		}
		for _, extra := range p.extra {
			_, err := simpleReleases(ctx, extra, name)
			switch {
			case err == nil:
				return resolution{private: "one of your extra indexes has it"}, nil
			case errors.Is(err, errLogin), errors.Is(err, errInsecure):
				return resolution{private: "one of your extra indexes cannot be asked whether it has it"}, nil
			case !errors.Is(err, errMissing):
				return resolution{private: "one of your extra indexes did not answer", unresolved: registryDown}, err
			}
		}
		return resolve(p.index, ranges, func() (releases, error) { return p.releases(ctx, name, ranges) })
	}
}

// requirement spells what a config asks for as a PEP 440 specifier.
func requirement(wanted string) string {
	switch {
	case wanted == poller.AnyVersion || wanted == "latest":
		return ">=0"
	case strings.IndexAny(wanted, "0123456789") == 0:
		return "==" + wanted
	}
	return wanted
}

// releases takes the newest version from the JSON API if that is all that is wanted, and else reads the index.
func (p pypi) releases(ctx context.Context, name string, ranges []string) (releases, error) {
	reply, err := p.api.get(ctx, "/pypi/"+url.PathEscape(name)+"/json")
	if err != nil {
		return releases{}, err
	}
	var body struct {
		Info struct {
			Version string `json:"version"`
			Yanked  bool   `json:"yanked"`
		} `json:"info"`
		Releases map[string][]file `json:"releases"`
	}
	if reply.Decode(&body) != nil || body.Info.Version == "" {
		return simpleReleases(ctx, p.simple, name)
	}
	r := releases{system: semver.PyPI, avoided: map[string]bool{}}
	if !body.Info.Yanked {
		r.tags = map[string]string{"latest": body.Info.Version}
	}
	for version, files := range body.Releases {
		for _, f := range files {
			r.offer(version, truthy(f.Yanked))
		}
	}
	unmet := func(wanted string) bool { return r.pick(wanted) == "" }
	if len(r.avoided) == 0 && slices.ContainsFunc(ranges, unmet) {
		return simpleReleases(ctx, p.simple, name)
	}
	return r, nil
}

// offer notes one file of a version, which is yanked only if all its files are.
func (r releases) offer(version string, yanked bool) {
	if othersYanked, known := r.avoided[version]; known {
		yanked = yanked && othersYanked
	}
	r.avoided[version] = yanked
}

type file struct {
	Name   string         `json:"filename"`
	Yanked jsontext.Value `json:"yanked"`
}

// simpleReleases reads a package's page in a simple index, as JSON or HTML.
func simpleReleases(ctx context.Context, index *reader, name string) (releases, error) {
	reply, err := index.get(ctx, "/"+url.PathEscape(name)+"/")
	if err != nil {
		return releases{}, err
	}
	if err := refusal(reply); err != nil {
		return releases{}, err
	}
	var page struct {
		Files []file `json:"files"`
	}
	if reply.Status == http.StatusOK && bytes.HasPrefix(bytes.TrimSpace(reply.Body), []byte("<")) {
		page.Files = links(reply.Body)
	} else if err := reply.Decode(&page); err != nil {
		return releases{}, err
	}
	r := releases{system: semver.PyPI, avoided: map[string]bool{}}
	for _, f := range page.Files {
		if version := versionOf(f.Name, name); version != "" {
			r.offer(version, truthy(f.Yanked))
		}
	}
	if len(r.avoided) == 0 {
		return r, errMissing
	}
	return r, nil
}

// links returns the files that an HTML page lists. The XML reader will do for
// that, and unlike an HTML one it builds no table at each start of the gate.
func links(page []byte) []file {
	var files []file
	decoder := xml.NewDecoder(bytes.NewReader(page))
	decoder.Strict = false
	for {
		token, err := decoder.RawToken()
		if err != nil {
			return files
		}
		element, _ := token.(xml.StartElement)
		if f := linkedFile(element); f.Name != "" {
			files = append(files, f)
		}
	}
}

func linkedFile(element xml.StartElement) file {
	var f file
	for _, attribute := range element.Attr {
		switch attribute.Name.Local {
		case "href":
			if address, err := url.Parse(attribute.Value); err == nil {
				f.Name = path.Base(address.Path)
			}
		case "data-yanked":
			f.Yanked = jsontext.Value("true")
		}
	}
	return f
}

// versionOf returns the version in the name of one of a package's wheels or source archives, or "".
func versionOf(filename, name string) string {
	stem := strings.TrimSuffix(filename, path.Ext(filename))
	stem = strings.TrimSuffix(stem, ".tar")
	// The name may hold dashes too, as in my-server-1.2.0.tar.gz.
	parts := strings.Split(stem, "-")
	for i := 1; i < len(parts); i++ {
		_, normalized := identity.FromPackage("pypi", strings.Join(parts[:i], "-"), nil).Package()
		if normalized == name {
			return parts[i]
		}
	}
	return ""
}
