package needs

import (
	"fmt"
	"slices"
	"time"

	"github.com/doorman/doorman/discovery"
	"github.com/doorman/doorman/discovery/standing"
	"github.com/doorman/doorman/internal/host"
	"github.com/doorman/doorman/registry"
)

// Request says whose needs to survey.
type Request struct {
	// Session is in a folder of the project, and Configs is that project's inventory.
	standing.Session
	Configs discovery.Inventory
	// History is a folder of transcripts, or "" for the project's own.
	History   string
	Catalogue Catalogue
}

// Report is a project's needs. Unmet counts gaps too.
type Report struct {
	GeneratedAt time.Time `json:"generated_at"`
	Project     string    `json:"project"`
	History     string    `json:"history"`
	Transcripts int       `json:"transcripts"`
	PromptsRead int       `json:"prompts_read"`
	Needs       []Need    `json:"needs"`
	Unmet       int       `json:"unmet"`
	Gaps        int       `json:"gaps"`
	// Notes are limits of the result. Problems are what could not be read.
	Notes    []string `json:"notes"`
	Problems []string `json:"problems"`
}

// Survey sets a project's history against its servers, the user's and a catalogue.
func Survey(request Request) (*Report, error) {
	m := request.Machine
	catalogue := request.Catalogue
	report := &Report{
		GeneratedAt: request.Now().UTC().Truncate(time.Second),
		Project:     m.Project(),
		Notes:       catalogue.notes,
		Problems:    catalogue.problems,
	}
	if !catalogue.named {
		report.note("no candidates were looked for; name a feed with --api URL, or a file with --candidates FILE")
	}
	history, tally, err := request.readHistory()
	if err != nil {
		return nil, err
	}
	report.describeHistory(m, history, tally)
	user := discovery.User(m)
	if unread := slices.Concat(request.Configs.Problems(), user.Problems()); len(unread) > 0 {
		report.note("an installed server may have been missed (`doorman scan` says more): " + unread[0].Error())
	}
	judge := request.Judge()
	if err := judge.Registries().Err; err != nil {
		return nil, err
	}
	report.Needs = Assess(tally, Supply{
		Installed: availableIn(m.Cwd, slices.Concat(request.Configs.Servers, user.Servers)),
		Offers:    catalogue.offers,
		Searched:  catalogue.named && len(catalogue.problems) == 0,
		Judge:     func(server discovery.Server) registry.Standing { return judge.Here(server).Standing },
	})
	for _, need := range report.Needs {
		if !need.Covered {
			report.Unmet++
		}
		if need.Gap {
			report.Gaps++
		}
	}
	return report, nil
}

// readHistory gives an empty tally for a project that has no history. A folder that the user named must exist.
func (r Request) readHistory() (path string, tally *Tally, err error) {
	if r.History != "" {
		path = r.Machine.Abs(r.History)
		tally, err = ReadHistory(path)
		return path, tally, err
	}
	path, found := findHistory(r.Machine, r.Machine.Cwd, r.Machine.Project())
	if !found {
		return path, &Tally{}, nil
	}
	tally, err = ReadHistory(path)
	return path, tally, err
}

func (r *Report) describeHistory(m host.Machine, path string, tally *Tally) {
	r.History = path
	r.Transcripts = tally.Files
	r.PromptsRead = tally.Prompts
	if tally.Files == 0 {
		r.note("no Claude Code history in " + m.Tilde(path) + "; --history DIR names another folder")
	}
	if tally.BadLines > 0 {
		r.note(fmt.Sprintf("damaged or oversized lines skipped: %d, the first at %s", tally.BadLines, tally.FirstBadLine))
	}
	for _, err := range tally.Unreadable {
		r.Problems = append(r.Problems, err.Error())
	}
}

func (r *Report) note(text string) { r.Notes = append(r.Notes, text) }

// availableIn returns the servers that are switched on and apply in a folder.
func availableIn(dir string, servers []discovery.Server) []discovery.Server {
	return slices.DeleteFunc(slices.Clone(servers), func(s discovery.Server) bool {
		return s.Disabled || !s.AppliesIn(dir)
	})
}
