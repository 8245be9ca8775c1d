package discovery_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/doorman/doorman/discovery"
	"github.com/doorman/doorman/internal/test/testenv"
)

type labelled struct {
	Name, Transport, Package string
	Disabled, Pinned         bool
}

func label(s discovery.Server) labelled {
	l := labelled{Name: s.Name, Transport: string(s.Transport), Disabled: s.Disabled}
	if s.Package != nil {
		l.Package, l.Pinned = strings.NewReplacer("pkg:docker/", "oci:", "pkg:npm/", "npm:", "pkg:pypi/", "pypi:", "%40", "@").Replace(s.Package.Purl()), s.Package.Pinned
	}
	return l
}

func TestRealConfigs(t *testing.T) {
	corpus := testenv.Shared(t, "corpus", "configs")
	var cases map[string]struct {
		File     string
		Readable bool
		Servers  []labelled
	}
	data, err := os.ReadFile(filepath.Join(corpus, "expected.json"))
	if err != nil || json.Unmarshal(data, &cases) != nil || len(cases) == 0 {
		t.Fatalf("cannot read the labels: %v", err)
	}
	for id, want := range cases {
		elsewhere := testenv.Machine(t)
		m := elsewhere
		m.Home = filepath.Join(corpus, id)
		m.Cwd, m.Root = m.Home, m.Home
		whole, _ := discovery.Machine(t.Context(), m, discovery.Options{})
		folder, _ := discovery.Paths(t.Context(), elsewhere, []string{m.Home}, discovery.Options{})
		for how, inv := range map[string]discovery.Inventory{"as a home": whole, "as a folder": folder} {
			var got []labelled
			for _, s := range inv.Servers {
				got = append(got, label(s))
			}
			for _, list := range [][]labelled{got, want.Servers} {
				slices.SortFunc(list, func(a, b labelled) int { return strings.Compare(fmt.Sprint(a), fmt.Sprint(b)) })
			}
			if !slices.Equal(got, want.Servers) {
				t.Errorf("%s %s:\n got %v\nwant %v", id, how, got, want.Servers)
			}
			if len(inv.Configs) != 1 || (inv.Configs[0].Error == nil) != want.Readable {
				t.Errorf("%s %s: %d configs, problems %v; want readable = %v", id, how, len(inv.Configs), inv.Problems(), want.Readable)
			}
			if all := fmt.Sprintf("%+v", inv); strings.Contains(all, "Zq7x") {
				t.Errorf("%s %s leaks a credential: %s", id, how, all)
			}
		}
	}
}
