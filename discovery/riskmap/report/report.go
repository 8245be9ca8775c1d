// Package report renders a risk map. Each format is one file, and all render
// the same value. Whatever came from a config is escaped for the format here.
package report

import (
	"io"
	"slices"
	"strings"
	"time"

	"github.com/doorman/doorman/discovery/riskmap"
	"github.com/doorman/doorman/internal/host"
)

// Options are what a report needs besides the map.
type Options struct {
	// Machine shortens paths for people.
	Machine host.Machine
	// Root is the repository that SARIF takes paths from.
	Root string
	// Version is doorman's.
	Version string
	// Time is when the map was made. Only the page shows it, so that the other formats do not change from run to run.
	Time time.Time
	// Colour, Verbose and Hint, its last line, are for the terminal report.
	Hint            string
	Colour, Verbose bool

	// fleet is set by each format from the map that it renders.
	fleet *riskmap.Fleet
}

// Format is one way to render a map.
type Format struct {
	Name string
	// Extension ends the name of a file in this format.
	Extension string
	Write     func(io.Writer, riskmap.Map, Options) error
}

// Formats returns every format, the default first.
func Formats() []Format {
	return []Format{
		{Name: "text", Extension: ".txt", Write: Text},
		{Name: "json", Extension: ".json", Write: JSON},
		{Name: "sarif", Extension: ".sarif", Write: mapSARIF},
		{Name: "markdown", Extension: ".md", Write: Markdown},
		{Name: "cyclonedx", Extension: ".cdx.json", Write: CycloneDX},
		{Name: "html", Extension: ".html", Write: HTML},
	}
}

// FormatOfFile returns the name of the format that a file's name asks for, or the default's.
func FormatOfFile(path string) string {
	formats := Formats()
	// Backward, so that .cdx.json is tried before .json.
	for _, f := range slices.Backward(formats) {
		if strings.HasSuffix(strings.ToLower(path), f.Extension) {
			return f.Name
		}
	}
	return formats[0].Name
}
