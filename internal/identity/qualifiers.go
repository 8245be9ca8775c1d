package identity

import (
	"maps"
	"net/url"
	"slices"
	"strings"
)

// Qualifiers are whatever else changes the code that runs. Values hold no
// secret: pass one that might through Digest.
type Qualifiers map[string]string

// The qualifiers that doorman writes.
const (
	// QualifierRegistry is another registry than the ecosystem's public one.
	QualifierRegistry = "repository_url"
	// QualifierWith is the sorted, comma-separated extra packages.
	QualifierWith = "with"
	// QualifierLoader is the sorted, comma-separated loader variables, each as NAME:digest.
	QualifierLoader = "loader"
)

func (q Qualifiers) encode() string {
	var pairs []string
	for _, key := range slices.Sorted(maps.Keys(q)) {
		if q[key] != "" {
			pairs = append(pairs, key+"="+strings.ReplaceAll(url.QueryEscape(q[key]), "+", "%20"))
		}
	}
	return strings.Join(pairs, "&")
}

// firstValues keeps the first value of each key.
func firstValues(values url.Values) Qualifiers {
	q := Qualifiers{}
	for key := range values {
		q[key] = values.Get(key)
	}
	return q
}

// Qualifiers returns a copy of all the qualifiers.
func (id Identity) Qualifiers() Qualifiers {
	values, _ := url.ParseQuery(id.qualifiers)
	return firstValues(values)
}

// Qualifier returns one qualifier's value, or "".
func (id Identity) Qualifier(key string) string {
	values, _ := url.ParseQuery(id.qualifiers)
	return values.Get(key)
}

func (id Identity) pairs() []string {
	return strings.FieldsFunc(id.qualifiers, func(r rune) bool { return r == '&' })
}
