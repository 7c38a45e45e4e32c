package syntax

import (
	"errors"
	"strconv"
	"strings"
)

func isHex(text string) bool { return strings.HasPrefix(text, "0x") || strings.HasPrefix(text, "0X") }

func exponentLetters(text string) string {
	if isHex(text) {
		return "pP"
	}
	return "eE"
}

// numberLength takes in every character that could belong to a number, so that
// a malformed one is reported whole.
func numberLength(text string) int {
	exponent := exponentLetters(text)
	var previous rune
	return span(text, func(r rune) bool {
		isSign := (r == '+' || r == '-') && strings.ContainsRune(exponent, previous)
		previous = r
		return isSign || r == '.' || isWordPart(r)
	})
}

func (p *parser) number() Expr {
	at := p.at()
	text := p.next().text
	literal, err := decodeNumber(at, text)
	switch {
	case errors.Is(err, strconv.ErrRange):
		panic(failure(at.Position, "the number %s is too large", text))
	case err != nil:
		panic(failure(at.Position, "malformed number %s", text))
	}
	return literal
}

func decodeNumber(at At, text string) (Expr, error) {
	hasExponent := strings.ContainsAny(text, exponentLetters(text))
	hasPoint := strings.Contains(text, ".")

	suffixes := "iufh"
	if isHex(text) && !hasExponent {
		suffixes = "iu" // f is a digit
	}
	var suffix byte
	if last := text[len(text)-1]; strings.IndexByte(suffixes, last) >= 0 {
		text, suffix = text[:len(text)-1], last
	}

	isWhole := !hasExponent && !hasPoint
	hasLeadingZero := isWhole && !isHex(text) && len(text) > 1 && text[0] == '0'
	isInteger := suffix == 'i' || suffix == 'u'
	if hasLeadingZero || strings.Contains(text, "_") || isInteger && !isWhole {
		return nil, strconv.ErrSyntax
	}
	if isInteger || isWhole && suffix == 0 {
		value, err := strconv.ParseInt(text, 0, 64)
		return &Int{At: at, Value: value, Suffix: suffix}, err
	}

	if isHex(text) && !hasExponent {
		text += "p0"
	}
	precision := 64
	if suffix == 'f' {
		precision = 32
	}
	value, err := strconv.ParseFloat(text, precision)
	return &Float{At: at, Value: value, Suffix: suffix}, err
}
