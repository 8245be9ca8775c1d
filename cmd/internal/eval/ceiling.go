package eval

import (
	"errors"
	"fmt"
	"math"
)

// Ceiling is the most that one eval may spend.
type Ceiling struct {
	Dollars float64
	// PerMillionInput and PerMillionOutput price the tokens of an agent that reports no cost.
	// They serve the ceiling and the estimate, and never become a run's cost.
	PerMillionInput, PerMillionOutput float64
}

func (c Ceiling) price(input, output float64) float64 {
	return (input*c.PerMillionInput + output*c.PerMillionOutput) / 1e6
}

var errCeiling = errors.New("it reached the cost ceiling; --max-cost raises that")

// spending is what has been counted against a ceiling.
type spending struct {
	Ceiling
	// total is nil while nothing is known.
	total   *float64
	dearest float64
}

func (s *spending) add(u Usage) {
	var cost float64
	switch {
	case u.Cost != nil:
		cost = *u.Cost
	case u.tokens() != nil:
		cost = s.price(*u.Input, *u.Output)
	default:
		return
	}
	// No agent's word can raise the ceiling.
	add(&s.total, max(cost, 0))
	s.dearest = max(s.dearest, cost)
}

func (s *spending) left() float64 {
	if s.total == nil {
		return s.Dollars
	}
	return s.Dollars - *s.total
}

// allowsAnother looks ahead, since most agents tell what a run has cost only at its end.
func (s *spending) allowsAnother() error {
	if s.dearest > s.left() {
		return fmt.Errorf("%s is spent, and another run could pass the cost ceiling of %s; --max-cost raises that", dollars(*s.total), dollars(s.Dollars))
	}
	return nil
}

// Estimate is what an eval might cost, by assumption alone.
type Estimate struct {
	Runs    int     `json:"runs"`
	Typical float64 `json:"typical_usd"`
	Worst   float64 `json:"worst_usd"`
	Ceiling float64 `json:"max_cost_usd"`
	// Assumes says what the figures rest on.
	Assumes string `json:"assumes"`
}

// Estimate prices the runs of both arms. It takes clembot-doorman's assumptions, so that the two agree.
func (c Ceiling) Estimate(runsOfEach int) Estimate {
	const typicalTurns, worstTurns = 5, 24
	const prompt, reply, toolResult = 1000, 4096, 5000
	runs := 2 * runsOfEach
	cost := func(turns float64) float64 {
		// Each request repeats the replies and results before it.
		input := prompt*turns + (reply+toolResult)*turns*(turns-1)/2
		return math.Round(float64(runs)*c.price(input, reply*turns)*100) / 100
	}
	assumes := fmt.Sprintf("%d turns a run or at worst %d, each adding %d tokens, at $%g a million in and $%g out, with no cache",
		typicalTurns, worstTurns, reply+toolResult, c.PerMillionInput, c.PerMillionOutput)
	return Estimate{Runs: runs, Typical: cost(typicalTurns), Worst: cost(worstTurns), Ceiling: c.Dollars, Assumes: assumes}
}
