package tokenizer

import (
	"cmp"
	_ "embed" // for classes.txt
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// classTable says which characters the library counts as letters, digits and so
// on. Go's tables follow another edition of Unicode, which changes with Go.
//
//go:embed classes.txt
var classTable string

// runeSet is a set of characters, as ascending ranges that do not touch.
type runeSet []runeRange

type runeRange struct{ first, last rune }

// class returns the entries of a section of classes.txt, or nil if there is none.
func class(name string) runeSet {
	_, section, _ := strings.Cut(classTable, "["+name+"]")
	section, _, _ = strings.Cut(section, "[")
	var set runeSet
	for entry := range strings.FieldsSeq(section) {
		first, last, _ := strings.Cut(entry, "-")
		set = append(set, runeRange{parseHexRune(first), parseHexRune(cmp.Or(last, first))})
	}
	return set
}

// parseHexRune returns -1 unless digits spell a code point.
func parseHexRune(digits string) rune {
	code, err := strconv.ParseUint(digits, 16, 32)
	if err != nil || code > unicode.MaxRune {
		return -1
	}
	return rune(code)
}

// property returns the characters of \p{name}, or nil if the name is not known.
func property(name string) runeSet {
	if len(name) != 1 {
		return class(name)
	}
	var set runeSet
	for minor := 'a'; minor <= 'z'; minor++ {
		set = set.union(class(name + string(minor)))
	}
	return set
}

func oneRune(r rune) runeSet { return runeSet{{r, r}} }

func (s runeSet) contains(r rune) bool {
	i, _ := slices.BinarySearchFunc(s, r, func(entry runeRange, r rune) int { return cmp.Compare(entry.last, r) })
	return i < len(s) && s[i].first <= r
}

func (s runeSet) union(other runeSet) runeSet {
	if len(other) == 0 {
		return s
	}
	all := slices.Concat(s, other)
	slices.SortFunc(all, func(a, b runeRange) int { return cmp.Compare(a.first, b.first) })
	merged := all[:1]
	for _, next := range all[1:] {
		if tail := &merged[len(merged)-1]; next.first <= tail.last+1 {
			tail.last = max(tail.last, next.last)
		} else {
			merged = append(merged, next)
		}
	}
	return merged
}

func (s runeSet) complement() runeSet {
	var gaps runeSet
	next := rune(0)
	for _, entry := range s {
		if next < entry.first {
			gaps = append(gaps, runeRange{next, entry.first - 1})
		}
		next = entry.last + 1
	}
	if next <= unicode.MaxRune {
		gaps = append(gaps, runeRange{next, unicode.MaxRune})
	}
	return gaps
}
