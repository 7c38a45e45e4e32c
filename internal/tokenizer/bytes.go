package tokenizer

import (
	"strings"
	"unicode/utf8"
)

// byteAlphabet gives each byte a printable character, in which byte-level
// vocabularies spell their tokens.
type byteAlphabet struct {
	runes [256]rune
	bytes map[rune]byte
}

func newByteAlphabet() *byteAlphabet {
	alphabet := &byteAlphabet{bytes: map[rune]byte{}}
	nextStandIn := rune(256)
	for b := range alphabet.runes {
		r := rune(b)
		if r <= ' ' || 0x7F <= r && r <= 0xA0 || r == 0xAD {
			r = nextStandIn
			nextStandIn++
		}
		alphabet.runes[b] = r
		alphabet.bytes[r] = byte(b)
	}
	return alphabet
}

func (a *byteAlphabet) encode(text string) string {
	var out strings.Builder
	out.Grow(2 * len(text))
	for i := range len(text) {
		out.WriteRune(a.runes[text[i]])
	}
	return out.String()
}

// decode returns the bytes that token spells. A token that strays from the
// alphabet, as added tokens may, stands for itself.
func (a *byteAlphabet) decode(token string) string {
	out := make([]byte, 0, len(token))
	for _, r := range token {
		b, ok := a.bytes[r]
		if !ok {
			return token
		}
		out = append(out, b)
	}
	return string(out)
}

// toValidUTF8 puts one U+FFFD for each truncated character and each stray byte,
// as Rust and Python do. strings.ToValidUTF8 would put one for a whole run.
func toValidUTF8(text string) string {
	if utf8.ValidString(text) {
		return text
	}
	var out strings.Builder
	for text != "" {
		r, size := utf8.DecodeRuneInString(text)
		for size < len(text) && !utf8.FullRuneInString(text[:size+1]) {
			size++
		}
		out.WriteRune(r)
		text = text[size:]
	}
	return out.String()
}

// finishedLength leaves out a last character that more bytes could complete.
func finishedLength(text []byte) int {
	for start := max(0, len(text)-utf8.UTFMax+1); start < len(text); start++ {
		if !utf8.FullRune(text[start:]) {
			return start
		}
	}
	return len(text)
}
