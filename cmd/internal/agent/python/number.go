package python

import (
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"sync"
)

var numberPattern = sync.OnceValue(func() *regexp.Regexp {
	const digits = `\d(?:_?\d)*`
	return regexp.MustCompile(`^(?i:0x(?:_?[\da-f])+|0o(?:_?[0-7])+|0b(?:_?[01])+|` +
		`(?:` + digits + `(?:\.(?:` + digits + `)?)?|\.` + digits + `)(?:e[-+]?` + digits + `)?j?)`)
})

// number reads a numeric literal, and spells it as Python's repr does.
func (l *lexer) number() {
	const maxDigits = 4300 // Python's own limit
	literal := l.advance(len(numberPattern().FindString(l.src[l.pos:])))
	text := strings.ToLower(strings.ReplaceAll(literal, "_", ""))
	switch {
	case len(text) > maxDigits:
		fail(l.line, "a number is longer than the limit of %d digits", maxDigits)
	case strings.ContainsAny(text, "xob"):
		value, _ := new(big.Int).SetString(text, 0)
		text = value.String()
	case strings.HasSuffix(text, "j"):
		text = strings.TrimSuffix(floatRepr(text[:len(text)-1]), ".0") + "j"
	case strings.ContainsAny(text, ".e"):
		text = floatRepr(text)
	case strings.Trim(text, "0") == "":
		text = "0"
	case text[0] == '0':
		fail(l.line, "a decimal integer cannot start with 0")
	}
	l.emit(number, text)
}

func floatRepr(literal string) string {
	value, _ := strconv.ParseFloat(literal, 64)
	switch {
	case math.IsInf(value, 0):
		return "1e309"
	case value >= 1e16 || value != 0 && value < 1e-4:
		return strconv.FormatFloat(value, 'e', -1, 64)
	case value == math.Trunc(value):
		return strconv.FormatFloat(value, 'f', -1, 64) + ".0"
	}
	return strconv.FormatFloat(value, 'f', -1, 64)
}
