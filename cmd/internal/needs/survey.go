package needs

import (
	"fmt"
	"slices"
	"time"

	"github.com/doorman/doorman/discovery"
	"github.com/doorman/doorman/internal/config"
	"github.com/doorman/doorman/internal/host"
	"github.com/doorman/doorman/internal/identity"
	"github.com/doorman/doorman/registry"
)

// Request says whose needs to survey.
type Request struct {
	Machine host.Machine
	// Dir is a folder of Project, and Configs is that project's inventory.
	Dir, Project string
	Configs      discovery.Inventory
	// History is a folder of transcripts, or "" for the project's own.
	History   string
	Catalogue Catalogue
	Now       time.Time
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
	s := &Survey{GeneratedAt: r.Now.UTC().Truncate(time.Second), Project: r.Project, Notes: c.notes, Problems: c.problems}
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
	force, err := registry.InForce(r.Machine, r.Project, config.Trusted(r.Machine, r.Project))
	if err != nil {
		return nil, err
	}
	s.Needs = Assess(tally, Supply{
		Installed: availableIn(r.Dir, slices.Concat(r.Configs.Servers, user.Servers)),
		Offers:    c.offers,
		Searched:  c.named && len(c.problems) == 0,
		Judge:     func(server identity.Subject) registry.Ruling { return force.Judge(server, r.Now) },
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
		s.History, found = findHistory(r.Machine, r.Dir, r.Project)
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
