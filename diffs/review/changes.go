package review

import (
	"fmt"
	"slices"
)

// Direction is which way a change moves what agents may do.
type Direction string

// The directions.
const (
	Loosening  Direction = "loosening"
	Tightening Direction = "tightening"
)

// Change is one difference between the base and the head.
type Change struct {
	Direction Direction `json:"direction"`
	// Subject is a registry key, or a key of doorman.toml.
	Subject string `json:"subject"`
	What    string `json:"what"`
}

// opposite is the direction of the same change undone.
func (d Direction) opposite() Direction { return loosensIf(d == Tightening) }

func loosensIf(loosens bool) Direction {
	if loosens {
		return Loosening
	}
	return Tightening
}

type changes []Change

func (c *changes) add(direction Direction, subject, format string, args ...any) {
	*c = append(*c, Change{Direction: direction, Subject: subject, What: fmt.Sprintf(format, args...)})
}

// members adds what entered and left a set. adding is the direction of one more member.
func (c *changes) members(adding Direction, subject, prefix string, before, after []string) {
	for _, member := range after {
		if !slices.Contains(before, member) {
			c.add(adding, subject, "adds %s%s", prefix, member)
		}
	}
	for _, member := range before {
		if !slices.Contains(after, member) {
			c.add(adding.opposite(), subject, "removes %s%s", prefix, member)
		}
	}
}
