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
	// QualifierArguments is a digest of the arguments that are no mere settings. A person may write * for any.
	QualifierArguments = "args"
	// QualifierTarget is the server that a bridge leads to, when the bridge itself is the identity.
	QualifierTarget = "target"
	// QualifierFolder is the comma-separated folders that relative paths among the arguments start from.
	QualifierFolder = "folder"
)

func (q Qualifiers) encode() string {
	var pairs []string
	for _, key := range slices.Sorted(maps.Keys(q)) {
		if q[key] != "" {
			pairs = append(pairs, key+"="+escapeQualifier(q[key]))
		}
	}
	return strings.Join(pairs, "&")
}

func escapeQualifier(value string) string {
	if value == "*" {
		return value
	}
	return strings.ReplaceAll(url.QueryEscape(value), "+", "%20")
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
