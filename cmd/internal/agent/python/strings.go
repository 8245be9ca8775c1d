package python

import (
	"strings"
)

// quoting is how one string literal is written.
type quoting struct {
	quote                string
	line                 int
	raw, bytes, template bool
}

func (l *lexer) stringLiteral(prefix string) {
	q := quoting{
		quote:    l.ahead(1),
		line:     l.line,
		raw:      strings.Contains(prefix, "r"),
		bytes:    strings.Contains(prefix, "b"),
		template: strings.ContainsAny(prefix, "ft"),
	}
	if triple := strings.Repeat(q.quote, 3); l.at(triple) {
		q.quote = triple
	}
	l.advance(len(q.quote))
	if q.template {
		l.emit(templateStart, strings.Trim(prefix, "r"))
		l.template(q, false)
		if l.at("}") {
			fail(l.line, "a single } in an f-string must be written }}")
		}
	} else {
		l.literal(q, false)
		l.tokens[len(l.tokens)-1].uPrefix = prefix == "u"
	}
	l.advance(len(q.quote))
}

// template reads the parts of an f-string, or of a format specification in one.
func (l *lexer) template(q quoting, inFormat bool) {
	l.literal(q, inFormat)
	for l.at("{") {
		l.field(q)
		l.literal(q, inFormat)
	}
	l.emit(templateEnd, "")
}

// literal decodes text up to the closing quote or, in a template, a brace.
func (l *lexer) literal(q quoting, inFormat bool) {
	t := token{kind: quoted, line: l.line}
	if q.bytes {
		t.kind = quotedBytes
	}
	var value []byte
scan:
	for !l.at(q.quote) {
		switch c := l.peek(); {
		case c == 0 || c == '\n' && len(q.quote) == 1 && !inFormat:
			fail(q.line, "a string is never closed")
		case c == '\\':
			value = l.escape(q, value, &t)
		case !q.template || !isBrace(c):
			value = append(value, l.advance(1)...)
		case !inFormat && (l.at("{{") || l.at("}}")):
			value = append(value, l.advance(2)[0])
		default:
			break scan
		}
	}
	t.text = string(value)
	l.tokens = append(l.tokens, t)
}

func isBrace(c byte) bool { return c == '{' || c == '}' }

// field reads {expression=!conversion:format}, which may hold strings in any quotes.
func (l *lexer) field(q quoting) {
	l.open(l.advance(1))
	start := l.pos
	startToken := len(l.tokens)
	l.emit(fieldStart, "")
	l.fieldExpression()
	// {x=} prints its own source before the value.
	echoed := l.at("=")
	if echoed {
		l.advance(1)
		l.skipSpace()
		l.tokens[startToken].text = l.src[start:l.pos]
	}
	switch {
	case l.at("!r") || l.at("!s") || l.at("!a"):
		l.emit(conversion, l.advance(2))
		l.skipSpace()
	case echoed && !l.at(":"):
		l.emit(conversion, "!r")
	default:
		l.emit(conversion, "")
	}
	if l.at(":") {
		l.advance(1)
		l.emit(templateStart, "f")
		l.template(q, true)
	}
	if !l.at("}") {
		fail(q.line, "a { in an f-string is never closed")
	}
	l.close(l.advance(1))
	l.emit(fieldEnd, "")
}

// fieldExpression reads up to the }, :, ! or = that is outside the expression's own brackets.
func (l *lexer) fieldExpression() {
	depth := len(l.brackets)
	l.skipSpace()
	for !l.atEnd() {
		atDelimiter := strings.IndexByte("}:!=", l.peek()) >= 0 && !l.at("!=") && !l.at("==")
		if atDelimiter && len(l.brackets) == depth {
			return
		}
		l.token()
		l.skipSpace()
	}
}
