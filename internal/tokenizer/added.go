package tokenizer

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// addedToken is a token that is found in the text whole, before any merging.
type addedToken struct {
	addedTokenJSON
	id       int
	spelling string // the content, normalized if the token asks for that
}

type addedTokens struct {
	byContent  map[string]*addedToken
	byID       map[int]*addedToken
	verbatim   tokenFinder // searches the text as given
	normalized tokenFinder // searches the normalized text
	special    trie
}

func newAddedTokens(configs []addedTokenJSON, model *bpe, normalize normalizers) *addedTokens {
	added := &addedTokens{byContent: map[string]*addedToken{}, byID: map[int]*addedToken{}}
	// Like the library, number new tokens in order and disregard the file's ids.
	nextID := len(model.ids)
	for _, config := range configs {
		if config.Content == "" {
			continue
		}
		token := &addedToken{addedTokenJSON: config, spelling: config.Content}
		if earlier, ok := added.byContent[config.Content]; ok {
			token.id = earlier.id
		} else if id, ok := model.ids[config.Content]; ok {
			token.id = int(id)
		} else {
			token.id = nextID
			nextID++
		}
		if token.Normalized {
			token.spelling = normalize.apply(token.Content)
		}
		added.byContent[token.Content] = token
		added.byID[token.id] = token
	}

	wordCharacters := class("added-word")
	added.verbatim.wordCharacters = wordCharacters
	added.normalized.wordCharacters = wordCharacters
	for _, config := range configs {
		token := added.byContent[config.Content]
		if token == nil {
			continue
		}
		finder := &added.verbatim
		if token.Normalized {
			finder = &added.normalized
		}
		finder.tokens.insert(token.spelling, token)
		if token.Special {
			finder.hasSpecial = true
			added.special.insert(token.Content, token)
		}
	}
	return added
}

// tokenFinder cuts added tokens out of a text.
type tokenFinder struct {
	tokens         trie
	hasSpecial     bool
	wordCharacters runeSet
}

// segment is an added token, or text between them if token is nil.
type segment struct {
	span
	token *addedToken
}

// split finds the tokens leftmost first, and longest first at one position.
// It passes over a special token that covers an escaped offset.
func (f *tokenFinder) split(text string, escaped []int) []segment {
	var segments []segment
	done := 0
	for position := 0; position < len(text); {
		token, _ := f.tokens.longest(text[position:])
		if token == nil {
			position++
			continue
		}
		found := span{position, position + len(token.spelling)}
		position = found.end
		if token.Special && len(found.filter(escaped)) > 0 {
			continue
		}
		if token.SingleWord && f.touchesWord(text, found) {
			continue
		}
		if token.StripLeft {
			found.start = len(strings.TrimRightFunc(text[:found.start], unicode.IsSpace))
		}
		if token.StripRight {
			found.end = len(text) - len(strings.TrimLeftFunc(text[found.end:], unicode.IsSpace))
		}
		if done < found.start {
			segments = append(segments, segment{span: span{done, found.start}})
		}
		segments = append(segments, segment{found, token})
		done = found.end
	}
	if done < len(text) {
		segments = append(segments, segment{span: span{done, len(text)}})
	}
	return segments
}

func (f *tokenFinder) touchesWord(text string, found span) bool {
	before, _ := utf8.DecodeLastRuneInString(text[:found.start])
	after, _ := utf8.DecodeRuneInString(text[found.end:])
	return f.wordCharacters.contains(before) || f.wordCharacters.contains(after)
}

type trie struct {
	token    *addedToken
	children map[byte]*trie
}

func (t *trie) insert(key string, token *addedToken) {
	for _, b := range []byte(key) {
		if t.children == nil {
			t.children = map[byte]*trie{}
		}
		if t.children[b] == nil {
			t.children[b] = &trie{}
		}
		t = t.children[b]
	}
	t.token = token
}

// longest returns the longest token that text starts with, if any, and whether
// all of text is the start of some token.
func (t *trie) longest(text string) (token *addedToken, cutShort bool) {
	for i := range len(text) {
		if t = t.children[text[i]]; t == nil {
			return token, false
		}
		if t.token != nil {
			token = t.token
		}
	}
	return token, true
}
