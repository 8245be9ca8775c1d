package eval

import (
	"fmt"
	"math"
	"math/bits"
	"strings"
	"testing"
)

// runsOf makes one arm's runs from words such as "+100": a success or a failure, and its tokens.
// A candidate's run has one call, or with "." after it none, or with "!" one that failed.
func runsOf(arm Arm, words string) []Run {
	var runs []Run
	for word := range strings.FieldsSeq(words) {
		run := Run{Arm: arm, Success: word[0] == '+'}
		var tokens float64
		if _, err := fmt.Sscanf(strings.TrimRight(word[1:], ".!"), "%g", &tokens); err == nil {
			run.Input, run.Output = &tokens, new(0.0)
		}
		if arm == Candidate && !strings.HasSuffix(word, ".") {
			run.Calls = 1
		}
		if strings.HasSuffix(word, "!") {
			run.FailedCalls = 1
		}
		runs = append(runs, run)
	}
	return runs
}

func reportOf(baseline, candidate string) Report {
	var r Report
	with := runsOf(Candidate, candidate)
	for i, run := range runsOf(Baseline, baseline) {
		r.Runs = append(r.Runs, run)
		if i < len(with) {
			r.Runs = append(r.Runs, with[i])
		}
	}
	return r
}

func TestVerdicts(t *testing.T) {
	for _, c := range [][3]string{
		{"- - -", "+ + +", "ADOPT low the task succeeded in 3 of 3"},
		{"- - - -", "+ + + +", "ADOPT medium"},
		{"- - - - -", "+ + + + +", "ADOPT high"},
		{"+ + -", "+ + +", "ADOPT low"},
		{"- -", "+ +", "INCONCLUSIVE low it takes 3 runs"},
		{"- - -", "+ +", "INCONCLUSIVE low it takes 3 runs"},
		{"+", "-", "DECLINE low"},
		{"+", "", "INCONCLUSIVE low no pair"},
		{"+ + +", "-. +. +.", "DECLINE low"},
		{"- - -", "+. +. +.", "INCONCLUSIVE low the agent never called it"},
		{"+100 +100 +100", "+200. +200. +200.", "INCONCLUSIVE low the agent never called it"},
		{"- - -", "+! +! +!", "INCONCLUSIVE low 3 of 3 calls"},
		{"- - -", "+. - -", "INCONCLUSIVE low the runs that succeeded did so without it"},
		{"-100 -100 -100", "-1 -1 -1", "INCONCLUSIVE low no run"},
		{"+100 +100 +100", "+90 +90 +90", "ADOPT low"},
		{"+100 +100 +100", "+91 +91 +91", "INCONCLUSIVE low"},
		{"+100 +100 +100 +100", "+110 +110 +110 +110", "DECLINE medium"},
		{"+100 +100 +100 +100", "+10 +10 +10 +101", "ADOPT low"},
		{"+100 +100 -100", "+100 +100 -1", "INCONCLUSIVE low"},
		{"+100 +100 +100", "+1 +1 +", "INCONCLUSIVE low"},
	} {
		r := reportOf(c[0], c[1]).judged()
		if got := fmt.Sprint(r.Verdict, " ", r.Confidence, " ", r.Reasons[0]); !strings.HasPrefix(got, c[2]) {
			t.Errorf("%q against %q: %s, want %s", c[0], c[1], got, c[2])
		}
	}
}

func TestEffortThatPointsBothWaysIsInconclusive(t *testing.T) {
	r := reportOf("+100 +100 +100", "+50 +50 +50")
	for i := range r.Runs {
		r.Runs[i].Turns = new(float64(2 + i%2))
	}
	r = r.judged()
	if r.Verdict != Inconclusive || fmt.Sprint(r.Reasons[1:]) != "[tokens fell by 50% turns rose by 50%]" {
		t.Errorf("%s for %q", r.Verdict, r.Reasons)
	}
}

// TestLuckIsTheShareOfShufflesThatAreAsUneven counts every way to deal the successes to two arms.
func TestLuckIsTheShareOfShufflesThatAreAsUneven(t *testing.T) {
	const runs = 5
	for a := range runs + 1 {
		for b := range a {
			var deals, asUneven float64
			for deal := range uint(1 << (2 * runs)) {
				first, second := bits.OnesCount(deal>>runs), bits.OnesCount(deal%(1<<runs))
				if first+second != a+b {
					continue
				}
				deals++
				if max(first, second) >= a {
					asUneven++
				}
			}
			got := luckOfSuccesses(Summary{Runs: runs, Successes: a}, Summary{Runs: runs, Successes: b})
			if math.Abs(got-asUneven/deals) > 1e-9 {
				t.Errorf("%d against %d: %g, want %g", a, b, got, asUneven/deals)
			}
		}
	}
}
