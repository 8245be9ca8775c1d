package needs

import (
	"fmt"
	"slices"
	"time"

	"github.com/doorman/doorman/discovery"
	"github.com/doorman/doorman/discovery/standing"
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

// Survey is a project's needs. Unmet counts gaps too.
type Survey struct {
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

// Take sets a project's history against its servers, the user's and a catalogue.
func Take(r Request) (*Survey, error) {
	c := r.Catalogue
	s := &Survey{GeneratedAt: r.Now().UTC().Truncate(time.Second), Project: r.Machine.Project(), Notes: c.notes, Problems: c.problems}
	if !c.named {
		s.Notes = append(s.Notes, "no candidates were looked for; name a feed with --api URL, or a file with --candidates FILE")
	}
	tally, err := s.readHistory(r)
	if err != nil {
		return nil, err
	}
	user := discovery.User(r.Machine)
	if unread := slices.Concat(r.Configs.Problems(), user.Problems()); len(unread) > 0 {
		s.Notes = append(s.Notes, "an installed server may have been missed (`doorman scan` says more): "+unread[0].Error())
	}
	judge := r.Judge()
	if err := judge.Registries().Err; err != nil {
		return nil, err
	}
	s.Needs = Assess(tally, Supply{
		Installed: availableIn(r.Machine.Cwd, slices.Concat(r.Configs.Servers, user.Servers)),
		Offers:    c.offers,
		Searched:  c.named && len(c.problems) == 0,
		Judge:     func(server discovery.Server) registry.Standing { return judge.Here(server).Standing },
	})
	for _, need := range s.Needs {
		if !need.Covered {
			s.Unmet++
		}
		if need.Gap {
			s.Gaps++
		}
	}
	return s, nil
}

func (s *Survey) readHistory(r Request) (tally *Tally, err error) {
	tally, found := &Tally{}, r.History != ""
	if found {
		s.History = r.Machine.Abs(r.History)
	} else {
		s.History, found = findHistory(r.Machine, r.Machine.Cwd, r.Machine.Project())
	}
	if found {
		if tally, err = ReadHistory(s.History); err != nil {
			return nil, err
		}
	}
	s.Transcripts, s.PromptsRead = tally.Files, tally.Prompts
	if tally.Files == 0 {
		s.Notes = append(s.Notes, "no Claude Code history in "+r.Machine.Tilde(s.History)+"; --history DIR names another folder")
	}
	if tally.BadLines > 0 {
		s.Notes = append(s.Notes, fmt.Sprintf("damaged or oversized lines skipped: %d, the first at %s", tally.BadLines, tally.FirstBadLine))
	}
	for _, err := range tally.Unreadable {
		s.Problems = append(s.Problems, err.Error())
	}
	return tally, nil
}
