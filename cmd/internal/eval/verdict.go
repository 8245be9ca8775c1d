package eval

import (
	"cmp"
	"fmt"
	"math"
	"math/big"
	"slices"

	"github.com/doorman/doorman/internal/text/wording"
)

// Verdict is the answer to "does this server help".
type Verdict string

// The verdicts.
const (
	Adopt        Verdict = "ADOPT"
	Decline      Verdict = "DECLINE"
	Inconclusive Verdict = "INCONCLUSIVE"
)

// Confidence says how unlikely it is that luck gave the verdict.
type Confidence string

// The confidences.
const (
	Low    Confidence = "low"
	Medium Confidence = "medium"
	High   Confidence = "high"
)

const (
	// fewestRuns is how many each arm needs before a server can be adopted.
	fewestRuns = 3
	// margin is the share by which effort must differ to count.
	margin = 0.1
)

// declined returns the report of a server that is ruled out whatever the runs would say.
func (r Report) declined(why string) Report {
	r.Verdict = Decline
	r.Confidence = High
	r.Reasons = []string{why}
	return r
}

// judged returns the report with its verdict, by the first rule that applies.
func (r Report) judged() Report {
	r = r.summarise()
	without, with := r.Baseline, r.Candidate
	success := fmt.Sprintf("the task succeeded in %d of %d runs with it, and in %d without", with.Successes, with.Runs, without.Successes)
	calls := fmt.Sprintf("%d of %s to it failed", with.FailedCalls, wording.Count(with.Calls, "call"))
	switch {
	case r.alarm != "":
		return r.declined(r.alarm)
	case with.Runs == 0:
		return r.undecided("no pair of runs finished")
	case with.Successes < without.Successes && with.FailedCalls > 0:
		return r.decided(Decline, luckOfSuccesses(without, with), success, calls)
	case with.Successes < without.Successes:
		return r.decided(Decline, luckOfSuccesses(without, with), success)
	case with.Calls == 0:
		return r.undecided("the agent never called it", success)
	case with.Calls == with.FailedCalls:
		return r.undecided(calls, success)
	case with.Runs < fewestRuns:
		return r.undecided(fmt.Sprintf("it takes %d runs of each arm to tell a gain from luck", fewestRuns), success)
	case with.Successes == 0:
		return r.undecided("no run of either arm did the task")
	case !slices.ContainsFunc(with.successful, func(run Run) bool { return run.Calls > run.FailedCalls }):
		return r.undecided("the runs that succeeded did so without it", success)
	case with.Successes > without.Successes:
		return r.decided(Adopt, luckOfSuccesses(without, with), success)
	}
	return r.byEffort(success)
}

// byEffort decides between arms that succeed equally often.
func (r Report) byEffort(success string) Report {
	var better, worse []string
	luck := 1.0
	for _, effort := range []struct {
		name string
		of   func(Run) *float64
	}{{"cost", costOf}, {"tokens", Run.tokens}, {"turns", turnsOf}} {
		without, with := r.Baseline.successful, r.Candidate.successful
		change, measured := changeOf(mean(without, effort.of), mean(with, effort.of))
		switch {
		case measured && change <= -margin:
			better = append(better, fmt.Sprintf("%s fell by %.0f%%", effort.name, -100*change))
		case measured && change >= margin:
			worse = append(worse, fmt.Sprintf("%s rose by %.0f%%", effort.name, 100*change))
		default:
			continue
		}
		luck = min(luck, luckOfEffort(without, with, effort.of))
	}
	reasons := slices.Concat([]string{success}, better, worse)
	switch {
	case better != nil && worse == nil:
		return r.decided(Adopt, luck, reasons...)
	case worse != nil && better == nil:
		return r.decided(Decline, luck, reasons...)
	case better == nil:
		return r.undecided(success, "none of cost, tokens and turns was measured to differ by 10%")
	}
	return r.undecided(reasons...)
}

// changeOf returns by what share the candidate's figure is above the baseline's.
func changeOf(without, with *float64) (change float64, measured bool) {
	if without == nil || with == nil || *without == 0 {
		return 0, false
	}
	// Rounding keeps 90 against 100 at exactly a tenth.
	return math.Round((*with-*without) / *without * 1e6) / 1e6, true
}

func (r Report) undecided(reasons ...string) Report {
	r.Verdict = Inconclusive
	r.Confidence = Low
	r.Reasons = reasons
	return r
}

// decided takes the chance that a server which changes nothing would leave the arms so far apart.
func (r Report) decided(verdict Verdict, luck float64, reasons ...string) Report {
	r.Verdict = verdict
	r.Reasons = reasons
	switch {
	case luck <= 0.01:
		r.Confidence = High
	case luck <= 0.05:
		r.Confidence = Medium
	default:
		r.Confidence = Low
	}
	r.Note = "With so few runs, luck alone could well give such a gap."
	if luck < 0.5 {
		r.Note = fmt.Sprintf("Luck alone gives such a gap about once in %.0f evals of this size.", 1/luck)
	}
	return r
}

// luckOfSuccesses is Fisher's exact test, two-sided, for arms of one size.
func luckOfSuccesses(a, b Summary) float64 {
	successes := a.Successes + b.Successes
	var ways float64
	for fewer := range min(a.Successes, b.Successes) + 1 {
		ways += choose(a.Runs, fewer) * choose(a.Runs, successes-fewer)
	}
	return min(1, 2*ways/choose(2*a.Runs, successes))
}

// luckOfEffort is the chance that every run of one arm lies below every run of the other, if they do, and else 1.
func luckOfEffort(a, b []Run, figure func(Run) *float64) float64 {
	compare := func(x, y Run) int { return cmp.Compare(*figure(x), *figure(y)) }
	isBelow := func(lower, upper []Run) bool {
		return compare(slices.MaxFunc(lower, compare), slices.MinFunc(upper, compare)) < 0
	}
	if !isBelow(a, b) && !isBelow(b, a) {
		return 1
	}
	return 2 / choose(len(a)+len(b), len(a))
}

func choose(n, k int) float64 {
	ways, _ := new(big.Int).Binomial(int64(n), int64(k)).Float64()
	return ways
}
