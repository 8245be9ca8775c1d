// Command letters writes the table in letters.txt from names, one a line:
//
//	go run ./letters < names > letters.txt
//
// The table in use was counted from the names of 1.1 million npm and PyPI packages, which
// people choose as they do hosts and paths. Another table would change stored identities.
package main

import (
	"bufio"
	"fmt"
	"log"
	"math"
	"os"
	"strings"
)

const (
	alphabet = "abcdefghijklmnopqrstuvwxyz"
	// contexts are what may precede a letter. The dot is the start of a word.
	contexts = "." + alphabet
)

// counts says how often each letter follows a context of no, one or two characters.
type counts map[string]*[len(alphabet)]float64

func main() {
	seen := counts{}
	names := bufio.NewScanner(os.Stdin)
	for names.Scan() {
		for word := range strings.FieldsFuncSeq(strings.ToLower(names.Text()), func(r rune) bool { return r < 'a' || r > 'z' }) {
			seen.add(word)
		}
	}
	if err := names.Err(); err != nil {
		log.Fatal(err)
	}
	for _, first := range contexts {
		for _, second := range contexts {
			fmt.Println(seen.row(string(first) + string(second)))
		}
	}
}

func (c counts) add(word string) {
	padded := ".." + word
	for i := range len(word) {
		for _, context := range []string{"", padded[i+1 : i+2], padded[i : i+2]} {
			if c[context] == nil {
				c[context] = new([len(alphabet)]float64)
			}
			c[context][word[i]-'a']++
		}
	}
}

// row is a context, then for each letter the bits that it costs there, as one hexadecimal digit.
func (c counts) row(context string) string {
	row := context + " "
	for letter := range len(alphabet) {
		bits := math.Round(-math.Log2(c.chance(context, letter)))
		row += fmt.Sprintf("%x", int(min(bits, 15)))
	}
	return row
}

// chance leans on the shorter context where the longer was seldom seen.
func (c counts) chance(context string, letter int) float64 {
	const weight = 100
	prior := 1.0 / float64(len(alphabet))
	if context != "" {
		prior = c.chance(context[1:], letter)
	}
	followers := c[context]
	if followers == nil {
		return prior
	}
	total := 0.0
	for _, n := range followers {
		total += n
	}
	return (followers[letter] + weight*prior) / (total + weight)
}
