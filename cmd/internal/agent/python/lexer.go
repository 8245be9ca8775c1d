package python

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

const tabStop = 8

type tokenKind uint8

const (
	endOfFile tokenKind = iota
	newline
	indent
	dedent
	word          // an identifier
	symbol        // an operator, a bracket or a reserved word
	number        // as Python prints it
	quoted        // a decoded string, or the literal part of a template
	quotedBytes   // decoded bytes
	templateStart // an f-string's or t-string's prefix; quoted parts and fields follow, up to templateEnd
	templateEnd
	fieldStart // "x=" for {x=}, else empty; an expression, a conversion and perhaps a template follow, up to fieldEnd
	conversion // such as !r, or empty
	fieldEnd
)

type token struct {
	text string
	line int
	kind tokenKind
	// uPrefix and inexact are as in Expr.
	uPrefix, inexact bool
}

type lexer struct {
	src       string
	pos, line int
	tokens    []token
	// brackets are those that are open, and indents the columns of the open blocks, outermost first.
	brackets []token
	indents  []int
}

func tokenize(src string) []token {
	l := lexer{src: src, line: 1, indents: []int{0}, tokens: make([]token, 0, len(src)/8)}
	l.indentation()
	for !l.atEnd() {
		l.logicalLine()
		l.indentation()
	}
	for range l.indents[1:] {
		l.emit(dedent, "")
	}
	l.emit(endOfFile, "")
	return l.tokens
}

// logicalLine reads up to a line break that is neither in brackets nor after a backslash.
func (l *lexer) logicalLine() {
	l.skipSpace()
	for !l.atEnd() && l.peek() != '\n' {
		l.token()
		l.skipSpace()
	}
	if len(l.brackets) > 0 {
		innermost := l.brackets[len(l.brackets)-1]
		fail(innermost.line, "%s is never closed", innermost.text)
	}
	l.emit(newline, "")
}

func (l *lexer) emit(kind tokenKind, text string) {
	l.tokens = append(l.tokens, token{kind: kind, text: text, line: l.line})
}

// peek returns 0 at the end; the source holds no NUL.
func (l *lexer) peek() byte {
	if l.pos < len(l.src) {
		return l.src[l.pos]
	}
	return 0
}

func (l *lexer) at(prefix string) bool { return strings.HasPrefix(l.src[l.pos:], prefix) }

func (l *lexer) atEnd() bool { return l.pos == len(l.src) }

// ahead returns the next n bytes, or as many as are left.
func (l *lexer) ahead(n int) string { return l.src[l.pos:min(l.pos+n, len(l.src))] }

func (l *lexer) advance(n int) string {
	text := l.src[l.pos : l.pos+n]
	l.pos += n
	l.line += strings.Count(text, "\n")
	return text
}

// skipSpace passes whatever does not end a logical line.
func (l *lexer) skipSpace() {
	for {
		switch c := l.peek(); {
		case c == ' ' || c == '\t' || c == '\f':
			l.pos++
		case c == '#':
			comment, _, _ := strings.Cut(l.src[l.pos:], "\n")
			l.pos += len(comment)
		case c == '\\' && l.at("\\\n"):
			l.advance(2)
		case c == '\n' && len(l.brackets) > 0:
			l.advance(1)
		default:
			return
		}
	}
}

// indentation moves to the next line that holds code, and opens or closes blocks for it.
func (l *lexer) indentation() {
	column := l.skipToCode()
	if l.atEnd() {
		return
	}
	if column > l.blockColumn() {
		l.indents = append(l.indents, column)
		l.emit(indent, "")
	}
	for column < l.blockColumn() {
		l.indents = l.indents[:len(l.indents)-1]
		l.emit(dedent, "")
	}
	if column != l.blockColumn() {
		fail(l.line, "the indentation matches no outer block")
	}
}

func (l *lexer) blockColumn() int { return l.indents[len(l.indents)-1] }

// skipToCode passes blank lines and comments, and returns how far the line after them is indented.
func (l *lexer) skipToCode() (column int) {
	for {
		column = l.skipIndent()
		l.skipSpace()
		if l.peek() != '\n' {
			return column
		}
		l.advance(1)
	}
}

func (l *lexer) skipIndent() (column int) {
	for {
		switch l.peek() {
		case ' ':
			column++
		case '\t':
			column += tabStop - column%tabStop
		case '\f':
			column = 0
		default:
			return column
		}
		l.pos++
	}
}

func (l *lexer) token() {
	rest := l.src[l.pos:]
	r, _ := utf8.DecodeRuneInString(rest)
	startsFraction := r == '.' && len(rest) > 1 && isDigit(rune(rest[1]))
	switch {
	case r == '"' || r == '\'':
		l.stringLiteral("")
	case isDigit(r) || startsFraction:
		l.number()
	case startsWord(r):
		l.word()
	default:
		l.operator(r)
	}
}

func isDigit(r rune) bool { return '0' <= r && r <= '9' }

func startsWord(r rune) bool {
	return r == '_' || unicode.IsLetter(r) || r >= utf8.RuneSelf && unicode.In(r, unicode.Nl, unicode.Other_ID_Start)
}

func continuesWord(r rune) bool {
	return startsWord(r) || isDigit(r) ||
		r >= utf8.RuneSelf && unicode.In(r, unicode.Mn, unicode.Mc, unicode.Nd, unicode.Pc, unicode.Other_ID_Continue)
}

func (l *lexer) word() {
	rest := l.src[l.pos:]
	text := l.advance(len(rest) - len(strings.TrimLeftFunc(rest, continuesWord)))
	if c := l.peek(); c == '"' || c == '\'' {
		switch prefix := strings.ToLower(text); prefix {
		case "r", "u", "b", "f", "t", "rb", "br", "rf", "fr", "rt", "tr":
			l.stringLiteral(prefix)
			return
		}
	}
	switch text {
	case "False", "None", "True", "and", "as", "assert", "async", "await", "break", "class", "continue", "def",
		"del", "elif", "else", "except", "finally", "for", "from", "global", "if", "import", "in", "is",
		"lambda", "nonlocal", "not", "or", "pass", "raise", "return", "try", "while", "with", "yield":
		l.emit(symbol, text)
	default:
		// Python does the same, so a look-alike spelling names the same variable.
		l.emit(word, norm.NFKC.String(text))
	}
}

// operator reads the longest operator or bracket at the cursor.
func (l *lexer) operator(first rune) {
	switch first {
	case '(', '[', '{':
		l.open(l.ahead(1))
		l.emit(symbol, l.advance(1))
		return
	case ')', ']', '}':
		l.close(l.ahead(1))
		l.emit(symbol, l.advance(1))
		return
	}
	const longest = len("**=")
	for text := l.ahead(longest); text != ""; text = text[:len(text)-1] {
		if isOperator(text) {
			l.emit(symbol, l.advance(len(text)))
			return
		}
	}
	fail(l.line, "the character %q cannot stand outside a string", first)
}

func isOperator(text string) bool {
	switch text {
	case "**=", "//=", ">>=", "<<=", "...",
		"!=", "%=", "&=", "**", "*=", "+=", "-=", "->", "//", "/=", ":=", "<<", "<=", "==", ">=", ">>", "@=", "^=", "|=",
		"%", "&", "*", "+", ",", "-", ".", "/", ":", ";", "<", "=", ">", "@", "^", "|", "~":
		return true
	}
	return false
}

func (l *lexer) open(bracket string) {
	const maxBrackets = 200
	if len(l.brackets) == maxBrackets {
		fail(l.line, "brackets nest deeper than the limit of %d", maxBrackets)
	}
	l.brackets = append(l.brackets, token{text: bracket, line: l.line})
}

func (l *lexer) close(bracket string) {
	n := len(l.brackets)
	if n == 0 || !slices.Contains([]string{"()", "[]", "{}"}, l.brackets[n-1].text+bracket) {
		fail(l.line, "%s closes no bracket", bracket)
	}
	l.brackets = l.brackets[:n-1]
}
