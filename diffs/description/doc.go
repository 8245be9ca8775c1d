// Package description writes the Markdown body of a pull request, and reads it back.
//
// A [Page] is one half of a plan as reviewers see it: a verdict, a row for each
// change, and lists of what was left alone, all cut to fit. It ends with a [Memo]
// in an HTML comment, which is doorman's only memory from one run to the next.
//
// People write above and below the page, and untick its rows. [Parse] returns a
// [Body], which says what they did and puts a new page between their own text.
//
// Text from sources, servers and configs reaches a page only through markdown.go.
package description
