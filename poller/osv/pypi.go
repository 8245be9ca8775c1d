package osv

import (
	"bytes"
	"cmp"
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

func newPyPI(m host.Machine) lookUp {
	load := sync.OnceValues(func() (pypi, error) {
		settings, err := pkgindex.ReadPython(m)
		address := strings.TrimRight(settings.Default.Address, "/")
		p := pypi{index: settings.Default, api: connect(strings.TrimSuffix(address, "/simple"), "application/json"), simple: connect(address, simpleTypes)}
		for _, extra := range settings.Extra {
			p.extra = append(p.extra, connect(extra, simpleTypes))
		}
		return p, err
	})
	return func(ctx context.Context, name string, ranges []string) (lookup, error) {
		p, err := load()
		if err != nil {
			return unreadable(err)
		}
		for _, extra := range p.extra {
			switch _, err := listed(ctx, extra, name); {
			case err == nil:
				return lookup{private: "one of your extra indexes has it"}, nil
			case errors.Is(err, errLogin), errors.Is(err, errInsecure):
				return lookup{private: "one of your extra indexes cannot be asked whether it has it"}, nil
			case !errors.Is(err, errMissing):
				return lookup{private: "one of your extra indexes did not answer", unresolved: registryDown}, err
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
		return listed(ctx, p.simple, name)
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
	if len(r.avoided) == 0 && slices.ContainsFunc(ranges, func(wanted string) bool { return r.pick(wanted) == "" }) {
		return listed(ctx, p.simple, name)
	}
	return r, nil
}

// offer notes one file of a version, which is yanked only if all its files are.
func (r releases) offer(version string, yanked bool) {
	others, known := r.avoided[version]
	r.avoided[version] = yanked && (others || !known)
}

type file struct {
	Name   string         `json:"filename"`
	Yanked jsontext.Value `json:"yanked"`
}

// listed reads a package's page in a simple index, as JSON or HTML.
func listed(ctx context.Context, index *reader, name string) (releases, error) {
	reply, err := index.get(ctx, "/"+url.PathEscape(name)+"/")
	if err = cmp.Or(err, refusal(reply)); err != nil {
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
	for token, err := decoder.RawToken(); err == nil; token, err = decoder.RawToken() {
		element, _ := token.(xml.StartElement)
		var f file
		for _, attribute := range element.Attr {
			if address, err := url.Parse(attribute.Value); attribute.Name.Local == "href" && err == nil {
				f.Name = path.Base(address.Path)
			} else if attribute.Name.Local == "data-yanked" {
				f.Yanked = jsontext.Value("true")
			}
		}
		if f.Name != "" {
			files = append(files, f)
		}
	}
	return files
}

// versionOf returns the version in the name of one of a package's wheels or source archives, or "".
func versionOf(filename, name string) string {
	parts := strings.Split(strings.TrimSuffix(strings.TrimSuffix(filename, path.Ext(filename)), ".tar"), "-")
	for i := 1; i < len(parts); i++ {
		if _, normal := identity.FromPackage("pypi", strings.Join(parts[:i], "-"), nil).Package(); normal == name {
			return parts[i]
		}
	}
	return ""
}
