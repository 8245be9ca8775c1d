package tree

import "github.com/doorman/doorman/internal/file/textfile"

// skipValue steps over a value, checking only that its strings and brackets close.
func (p *jsonParser) skipValue() {
	switch c := p.peek(); {
	case p.isQuote(c):
		p.skipString()
	case c == '{' || c == '[':
		p.skipContainer()
	default:
		p.literal(&Node{})
	}
}

func (p *jsonParser) skipContainer() {
	closers := make([]byte, 0, textfile.MaxDepth)
	for {
		p.at = nextStructural(p.text, p.at)
		switch c := p.peek(); {
		case p.isQuote(c):
			p.skipString()
		case c == '{' || c == '[':
			if p.depth+len(closers) >= textfile.MaxDepth {
				p.stop(tooDeep(p.line()))
				return
			}
			closers = append(closers, closerOf(c))
			p.at++
		case c == closers[len(closers)-1]:
			closers = closers[:len(closers)-1]
			p.at++
			if len(closers) == 0 {
				return
			}
		default:
			if !p.skipComment() {
				p.fail("a bracket or a quote does not match")
				return
			}
		}
	}
}

func closerOf(opener byte) byte {
	if opener == '{' {
		return '}'
	}
	return ']'
}

// nextStructural returns the position of the next quote, bracket, slash or NUL, or len(text).
func nextStructural(text []byte, at int) int {
	for ; at < len(text); at++ {
		switch text[at] {
		case '"', '\'', '{', '}', '[', ']', '/', 0:
			return at
		}
	}
	return at
}
