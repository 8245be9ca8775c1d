package install

import (
	"path/filepath"

	"github.com/go-json-experiment/json"

	"github.com/doorman/doorman/internal/file/textfile"
	"github.com/doorman/doorman/internal/host"
)

// A receipt records that Install wired a file, and what the file lacked then. It copies no setting.
type receipt struct {
	Path string `json:"path"`
	// Above is set if Install created the file. It is the nearest folder that was there.
	Above string `json:"above,omitempty"`
	// Added are the JSON pointers of the values that Install created to hold its hooks.
	Added []string `json:"added,omitempty"`
	// Blank is the whitespace inside each such value that was there but empty.
	Blank map[string]string `json:"blank,omitempty"`
}

func receiptPath(m host.Machine, file string) string {
	return m.StateFor("installed", file) + ".json"
}

// Recorded reports whether Install wired a file and Uninstall has not been run on it since.
func Recorded(m host.Machine, file string) bool { return textfile.Exists(receiptPath(m, file)) }

// readReceipt returns an empty receipt for one that is lost, which costs only an empty file left behind.
func readReceipt(m host.Machine, file string) receipt {
	var r receipt
	if text, err := textfile.Read(receiptPath(m, file)); err != nil || json.Unmarshal(text, &r) != nil {
		return receipt{Path: file}
	}
	return r
}

// newReceipt describes a document before its first edit.
func newReceipt(d *document, pointers []string) receipt {
	r := receipt{Path: d.path, Blank: map[string]string{}}
	if d.saved == nil {
		r.Above = d.path
		for !textfile.Exists(r.Above) && r.Above != filepath.Dir(r.Above) {
			r.Above = filepath.Dir(r.Above)
		}
	}
	for _, pointer := range pointers {
		v := d.Find(pointer)
		if v == nil {
			r.Added = append(r.Added, pointer)
			continue
		}
		if pointer == versionPointer {
			continue
		}
		if inside, blank := d.Inside(v); blank {
			r.Blank[pointer] = inside
		}
	}
	return r
}
