package tokenizer

import (
	"strconv"
	"strings"
	"unicode/utf8"
)

// Decode returns the text of ids, special tokens included. It skips ids that the
// vocabulary lacks, and puts U+FFFD for bytes that form no character.
func (t *Tokenizer) Decode(ids []int) string {
	stream := t.NewStream()
	stream.holdByteRuns = true
	var text strings.Builder
	for _, id := range ids {
		text.WriteString(stream.Next(id))
	}
	text.WriteString(stream.Flush())
	return text.String()
}

// Stream decodes a text one token at a time. It is not safe for concurrent use.
//
// Its output adds up to Decode's, with one exception. Where a run of <0x..>
// tokens is not valid UTF-8, Decode voids the whole run, whereas a Stream has
// already given out the characters that came before the fault.
type Stream struct {
	tokenizer    *Tokenizer
	started      bool
	pending      []byte
	holdByteRuns bool
	stripCount   int
}

// NewStream returns a Stream at the start of a text.
func (t *Tokenizer) NewStream() *Stream {
	return &Stream{tokenizer: t, stripCount: t.decoder.stripCount}
}

// Pending reports whether the bytes of an unfinished character are held back.
func (s *Stream) Pending() bool { return len(s.pending) > 0 }

// Next returns the characters that id completes. The bytes of an unfinished
// character are held back for a later call.
func (s *Stream) Next(id int) string {
	token, ok := s.tokenizer.token(id)
	if !ok {
		return ""
	}
	decoder := &s.tokenizer.decoder
	for _, edit := range decoder.edits {
		token = edit(token, !s.started)
	}
	s.started = true

	if decoder.alphabet != nil {
		s.pending = append(s.pending, decoder.alphabet.decode(token)...)
		return s.release(finishedLength(s.pending))
	}
	if b, ok := parseByteToken(token); ok && decoder.byteFallback {
		s.pending = append(s.pending, b)
		if s.holdByteRuns {
			return ""
		}
		return s.release(finishedLength(s.pending))
	}
	return s.Flush() + s.stripStart(token)
}

// Flush ends the text, and returns U+FFFD for bytes that were still held back.
func (s *Stream) Flush() string {
	return s.release(len(s.pending))
}

// release turns the first count pending bytes into text.
func (s *Stream) release(count int) string {
	text := string(s.pending[:count])
	s.pending = append(s.pending[:0], s.pending[count:]...)
	if s.tokenizer.decoder.byteFallback && !utf8.ValidString(text) {
		text = strings.Repeat("\uFFFD", count)
	}
	return s.stripStart(toValidUTF8(text))
}

func (s *Stream) stripStart(text string) string {
	for s.stripCount > 0 && text != "" {
		rest := strings.TrimPrefix(text, s.tokenizer.decoder.strip)
		if rest == text {
			s.stripCount = 0
			break
		}
		text = rest
		s.stripCount--
	}
	return text
}

// parseByteToken reads a token such as <0x0A>.
func parseByteToken(token string) (byte, bool) {
	if len(token) != 6 || !strings.HasPrefix(token, "<0x") || !strings.HasSuffix(token, ">") {
		return 0, false
	}
	value, err := strconv.ParseUint(token[3:5], 16, 8)
	return byte(value), err == nil
}
