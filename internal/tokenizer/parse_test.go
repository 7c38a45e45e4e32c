package tokenizer_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/internal/errs"
	"github.com/weft/weft/internal/tokenizer"
)

func TestByteOrderMark(t *testing.T) {
	tok, err := tokenizer.Parse(append([]byte("\uFEFF"), readFixture(t, "qwen", "tokenizer.json")...))
	require.NoError(t, err)
	checkCases(t, tok, readCases(t, "qwen"))
}

func splitBy(regex string) string {
	return fmt.Sprintf(`{"pre_tokenizer": {"type": "Split", "behavior": "Isolated", "pattern": {"Regex": %q}}}`, regex)
}

func checkErrors(t *testing.T, kind error, causeByParts map[string]string) {
	t.Helper()
	for parts, cause := range causeByParts {
		_, err := tokenizer.Parse(withParts(t, "gpt2", []byte(parts)))
		assert.ErrorIs(t, err, kind, parts)
		assert.ErrorContains(t, err, cause, parts)
	}
}

func TestUnsupportedPartsAreNamed(t *testing.T) {
	checkErrors(t, errs.ErrUnsupported, map[string]string{
		`{"model": {"type": "Unigram", "vocab": [["a", 0]]}}`: "Unigram",
		`{"model": {"dropout": 0.1}}`:                         "dropout",
		`{"model": {"end_of_word_suffix": "</w>"}}`:           "end_of_word_suffix",
		`{"model": {"continuing_subword_prefix": "##"}}`:      "continuing_subword_prefix",
		`{"normalizer": {"type": "Precompiled"}}`:             "Precompiled",
		`{"pre_tokenizer": {"type": "UnicodeScripts"}}`:       "UnicodeScripts",
		`{"post_processor": {"type": "BertProcessing"}}`:      "BertProcessing",
		`{"decoder": {"type": "WordPiece"}}`:                  "WordPiece",
		`{"decoder": {"type": "Strip", "stop": 1}}`:           "Strip",
	})
	checkErrors(t, errs.ErrUnsupported, map[string]string{
		splitBy(`(a)\1`):                   `\1 is not`,
		splitBy(`\p{Tamil}`):               `\p{Tamil} is not`,
		splitBy(`[[:alpha:]]`):             "POSIX",
		splitBy(`[a-z&&[^b]]`):             "&& in a class",
		splitBy(`(?m).`):                   "the group (?m",
		splitBy(`a{1,3}+`):                 "after {1,3}",
		splitBy(`(?i:ß)`):                  "beyond ASCII",
		splitBy(`(?i:ss)`):                 "ignoring case in ss",
		splitBy(strings.Repeat("[", 5000)): "5000 bytes",
	})
}

func TestMalformedPartsAreNamed(t *testing.T) {
	checkErrors(t, errs.ErrInvalid, map[string]string{
		`{"model": {"vocab": null}}`:               "model.vocab",
		`{"model": {"vocab": {"a": -1}}}`:          "-1",
		`{"model": {"vocab": {"a": 0, "b": 0}}}`:   `id 0 to both "a" and "b"`,
		`{"model": {"merges": ["a b c"]}}`:         "merges[0]",
		`{"model": {"merges": [["a", 1]]}}`:        "merges[0]",
		`{"model": {"merges": [["q", "q"]]}}`:      `"qq" is not in the vocabulary`,
		`{"model": {"unk_token": "<unk>"}}`:        "unk_token",
		`{"normalizer": {"type": "Replace"}}`:      "pattern",
		`{"pre_tokenizer": {"type": "Metaspace"}}`: "replacement",
		splitBy(`(a`):    "malformed",
		splitBy(`[a`):    "ends too soon",
		splitBy(`[z-a]`): "range",
	})
	for _, content := range []string{"", "{}", "<html>", "version https://git-lfs"} {
		_, err := tokenizer.Parse([]byte(content))
		assert.ErrorIs(t, err, errs.ErrInvalid)
		assert.ErrorContains(t, err, "tokenizer.json")
	}
}

func FuzzParse(f *testing.F) {
	const model = `"model": {"vocab": {"a": 0, "b": 1, "ab": 2, "<0xC3>": 3}, "merges": ["a b"],
		"unk_token": "b", "byte_fallback": true}`
	for _, parts := range []string{
		splitBy(`(?i:'s|[a-c])|[^\s\p{Lt}]{1,3}|\x{41}(?!\S)|^$`),
		`{"added_tokens": [{"content": " a", "lstrip": true, "rstrip": true, "normalized": true, "special": true}]}`,
		`{"normalizer": {"type": "Sequence", "normalizers": [{"type": "NFKC"}, {"type": "Prepend", "prepend": "_"}]}}`,
		`{"pre_tokenizer": {"type": "Metaspace", "replacement": "_"}, "decoder": {"type": "ByteLevel"}}`,
		`{"decoder": {"type": "Sequence", "decoders": [{"type": "ByteFallback"}, {"type": "Fuse"},
			{"type": "Strip", "content": "a", "start": 1}]}}`,
		`{"post_processor": {"type": "TemplateProcessing", "special_tokens": {"s": {"ids": [1]}},
			"single": [{"SpecialToken": {"id": "s"}}, {"Sequence": {"id": "A"}}]}}`,
	} {
		f.Add([]byte("{" + model + "," + parts[1:]))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		tok, err := tokenizer.Parse(data)
		if err != nil {
			assert.True(t, errors.Is(err, errs.ErrInvalid) || errors.Is(err, errs.ErrUnsupported), err)
			return
		}
		ids := append(tok.Encode("ab a é\xff1\n", true), tok.EncodeEscaped("b a", []int{2})...)
		assert.True(t, utf8.ValidString(tok.Decode(ids)))
	})
}
