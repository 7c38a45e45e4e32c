// Package tokenizer runs the BPE tokenizers that tokenizer.json describes, and
// gives the ids that Hugging Face's tokenizers library gives.
//
// Text passes through the library's stages in its order: added tokens are cut
// out, the rest is normalized and split into words, each word is merged, and
// the post-processor adds its tokens around the result.
package tokenizer

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/weft/weft/internal/errs"
)

// Tokenizer converts between text and token ids. It is safe for concurrent use.
type Tokenizer struct {
	added         *addedTokens
	normalizers   normalizers
	preTokenizers []preTokenizer
	model         *bpe
	frame         frame
	decoder       decoder
}

// Parse reads the contents of a tokenizer.json. A part that this package cannot
// run exactly is an errs.ErrUnsupported that names it. The file's truncation and
// padding are ignored, as transformers ignores them.
func Parse(data []byte) (*Tokenizer, error) {
	t, err := parse(bytes.TrimPrefix(data, []byte("\uFEFF")))
	if err != nil {
		return nil, fmt.Errorf("tokenizer.json: %w", err)
	}
	return t, nil
}

func parse(data []byte) (*Tokenizer, error) {
	var file fileJSON
	err := json.Unmarshal(data, &file)
	// Other models shape their vocabulary differently; their name is the better error.
	if kind := file.Model.Type; kind != "" && kind != "BPE" {
		return nil, errs.Unsupported("model %q is not supported, only BPE", kind)
	}
	if err != nil {
		return nil, errs.Invalid("malformed JSON: %w", err)
	}

	t := &Tokenizer{}
	if t.model, err = newBPE(&file.Model); err != nil {
		return nil, err
	}
	if t.normalizers, err = buildSteps(file.Normalizer, newNormalizer); err != nil {
		return nil, err
	}
	if t.preTokenizers, err = buildSteps(file.PreTokenizer, newPreTokenizer); err != nil {
		return nil, err
	}
	if t.frame, err = newFrame(file.PostProcessor); err != nil {
		return nil, err
	}
	if t.decoder, err = newDecoder(file.Decoder); err != nil {
		return nil, err
	}
	t.added = newAddedTokens(file.AddedTokens, t.model, t.normalizers)
	return t, nil
}

// Encode returns the ids of text. With addSpecial, the post-processor adds its
// tokens, such as the beginning of the sequence. Bytes that are not valid UTF-8
// are read as U+FFFD.
func (t *Tokenizer) Encode(text string, addSpecial bool) []int {
	ids := t.EncodeEscaped(text, nil)
	if addSpecial {
		return slices.Concat(t.frame.before, ids, t.frame.after)
	}
	return ids
}

// EncodeEscaped is Encode without the post-processor, except that a special token
// that covers one of the given byte offsets, which must ascend, is ordinary text.
func (t *Tokenizer) EncodeEscaped(text string, escaped []int) []int {
	var ids []int
	var scratch merger
	for _, raw := range t.added.verbatim.split(text, escaped) {
		if raw.token != nil {
			ids = append(ids, raw.token.id)
			continue
		}
		normalized := t.normalizers.apply(toValidUTF8(text[raw.start:raw.end]))
		moved := t.offsetsAfterNormalizing(text, raw.span, escaped)
		for _, part := range t.added.normalized.split(normalized, moved) {
			if part.token != nil {
				ids = append(ids, part.token.id)
				continue
			}
			whole := piece{text: normalized[part.start:part.end], first: raw.start == 0 && part.start == 0}
			for _, word := range preTokenize(t.preTokenizers, whole) {
				ids = t.model.appendWord(ids, word.text, &scratch)
			}
		}
	}
	return ids
}

// offsetsAfterNormalizing returns where the offsets that lie in a span of text
// fall once that span is normalized.
func (t *Tokenizer) offsetsAfterNormalizing(text string, within span, offsets []int) []int {
	if !t.added.normalized.hasSpecial {
		return nil
	}
	var moved []int
	for _, offset := range within.filter(offsets) {
		if len(t.normalizers) == 0 {
			moved = append(moved, offset-within.start)
		} else {
			moved = append(moved, len(t.normalizers.apply(text[within.start:offset])))
		}
	}
	return moved
}

// SpecialStarts returns the byte offsets at which text spells a special token,
// or spells the start of one and then ends.
func (t *Tokenizer) SpecialStarts(text string) []int {
	var starts []int
	for offset := range text {
		if token, cutShort := t.added.special.longest(text[offset:]); token != nil || cutShort {
			starts = append(starts, offset)
		}
	}
	return starts
}

// ID returns the id of a token, spelled as tokenizer.json spells it.
func (t *Tokenizer) ID(token string) (int, bool) {
	if added, ok := t.added.byContent[token]; ok {
		return added.id, true
	}
	id, ok := t.model.ids[token]
	return int(id), ok
}

// IsSpecial reports whether id is a control token, such as the end of a turn.
func (t *Tokenizer) IsSpecial(id int) bool {
	added, ok := t.added.byID[id]
	return ok && added.Special
}

// token returns the spelling of id that the decoder starts from.
func (t *Tokenizer) token(id int) (string, bool) {
	if added, ok := t.added.byID[id]; ok {
		return added.spelling, true
	}
	token, ok := t.model.tokens[id]
	return token, ok
}

// Prefix returns the tokens that the post-processor puts before a text, such as a BOS.
func (t *Tokenizer) Prefix() []int { return slices.Clone(t.frame.before) }
