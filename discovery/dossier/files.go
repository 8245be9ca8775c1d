package dossier

import (
	"io/fs"
	"strings"

	"github.com/doorman/doorman/internal/file/textfile"
)

// VerifyFile verifies the dossier at path. One that cannot be read is blocked.
func VerifyFile(path string, keys Keys) Report { return ReadFile(path, keys).Verification }

// ReadFile reads the dossier at path once, and verifies what it read.
func ReadFile(path string, keys Keys) Document {
	saved, _, err := textfile.ReadBytes(path)
	if err != nil {
		return unreadable(path, err)
	}
	return Read(path, saved, keys)
}

// ReadIn is ReadFile for a file of fsys.
func ReadIn(fsys fs.FS, name string, keys Keys) Document {
	saved, err := textfile.ReadBytesIn(fsys, name)
	if err != nil {
		return unreadable(name, err)
	}
	return Read(name, saved, keys)
}

// Listing is the dossiers of a folder.
type Listing struct {
	Dossiers    []Entry `json:"dossiers"`
	ScannedPath string  `json:"scannedPath"`
	Count       int     `json:"count"`
	// Unreadable is what could not be opened or parsed, and so is not counted.
	Unreadable []Unreadable `json:"unreadable"`
}

// Entry is one dossier of a Listing. Its path is relative to the folder.
type Entry struct {
	Name           string  `json:"name"`
	Path           string  `json:"path"`
	Title          string  `json:"title"`
	Version        string  `json:"version"`
	Protocol       string  `json:"protocol"`
	Status         string  `json:"status"`
	Objective      string  `json:"objective"`
	RiskLevel      string  `json:"riskLevel"`
	Recommendation Verdict `json:"recommendation"`
	Message        string  `json:"message"`
}

// Unreadable is a file or folder that a Listing knows nothing about.
type Unreadable struct {
	Path  string `json:"path"`
	Error string `json:"error"`
}

// List verifies the dossiers in fsys, which is the folder named scanned. It
// enters no hidden folder, node_modules or dist.
func List(fsys fs.FS, scanned string, recursive bool, keys Keys) (Listing, error) {
	listing := Listing{ScannedPath: scanned}
	err := fs.WalkDir(fsys, ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case path == ".":
			return err
		case err != nil:
			listing.Unreadable = append(listing.Unreadable, Unreadable{Path: path, Error: err.Error()})
		case entry.IsDir():
			if name := entry.Name(); !recursive || name[0] == '.' || name == "node_modules" || name == "dist" {
				return fs.SkipDir
			}
		case strings.HasSuffix(path, Suffix):
			listing.add(entry.Name(), ReadIn(fsys, path, keys))
		}
		return nil
	})
	return listing, err
}

func (l *Listing) add(fileName string, doc Document) {
	meta := doc.Metadata
	report := doc.Verification
	if meta == nil {
		l.Unreadable = append(l.Unreadable, Unreadable{Path: report.File, Error: report.Message})
		return
	}
	l.Count++
	l.Dossiers = append(l.Dossiers, Entry{
		Name:           strings.TrimSuffix(fileName, Suffix),
		Path:           meta.Path,
		Title:          meta.Title,
		Version:        meta.Version,
		Protocol:       meta.Protocol,
		Status:         meta.Status,
		Objective:      meta.Objective,
		RiskLevel:      meta.RiskLevel,
		Recommendation: report.Recommendation,
		Message:        report.Message,
	})
}
