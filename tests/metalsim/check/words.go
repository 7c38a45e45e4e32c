package check

import (
	"regexp"
	"slices"
	"strings"
)

// wordRules checks the tokens of the preprocessed original, which has what rewriting erases.
type wordRules struct {
	*report
	text
	version int

	kernels []kernel
	// inAttribute marks the tokens that belong to an attribute, by index.
	inAttribute map[int]bool
	// deduced marks the lines that have an auto, whose pointers need not name an address space.
	deduced map[line]bool
}

var (
	integerLiteral = regexp.MustCompile(`^(?i:(0x[0-9a-f']+|0b[01']+|[0-9']+)(u?l?|lu))$`)
	floatLiteral   = regexp.MustCompile(`^(?i:(([0-9']*\.[0-9']*(e[+-]?\d+)?|\d+e[+-]?\d+)|0x[0-9a-f.]+p[+-]?\d+)(f|h|bf)?)$`)
)

func (w *wordRules) refuse(at Position, format string, args ...any) {
	w.add(w.lines, at, format, args...)
}

func (w *wordRules) check() {
	w.inAttribute, w.deduced = map[int]bool{}, map[line]bool{}
	for _, d := range w.directives {
		if d.words.text(0) == "pragma" && !pragmas[d.words.text(1)] && !pragmas[d.words.text(1)+"."+d.words.text(2)] {
			w.refuse(d.Position, "#pragma %s is not allowed", strings.TrimSpace(d.words.text(1)+" "+d.words.text(2)))
		}
	}
	w.checkAttributes()
	for i, t := range w.tokens {
		switch {
		case w.inAttribute[i]:
		case t.isWord():
			w.checkWord(i)
		case t.isNumber():
			w.checkNumber(t)
		case t.text[0] >= 0x80 || strings.Contains("$@`\\", t.text):
			w.refuse(t.Position, "the character %+q is not allowed outside comments", t.text)
		}
	}
}

func (w *wordRules) checkNumber(t token) {
	switch float := floatLiteral.MatchString(t.text); {
	case float && strings.HasSuffix(strings.ToLower(t.text), "bf"):
		w.checkVersion(t, "bfloat")
	case !float && !integerLiteral.MatchString(t.text):
		w.refuse(t.Position, "%s is not a literal of MSL, whose suffixes are u and l for integers, and f, h and bf after a point or an exponent", t.text)
	}
}

func (w *wordRules) checkVersion(t token, name string) {
	if strings.Contains(name, "bfloat") && bfloatNames[name] && w.version < bfloatVersion {
		w.refuse(t.Position, "bfloat needs MSL 3.1, and this is %d.%d", w.version/100, w.version/10%10)
	}
}

func (w *wordRules) checkWord(i int) {
	t, before, after := w.tokens[i], w.tokens.text(i-1), w.tokens.text(i+1)
	w.checkVersion(t, t.text)
	switch {
	case missingKeywords[t.text]:
		w.refuse(t.Position, "'%s' is not supported in Metal", t.text)
	case t.text == "long" && slices.Contains(w.specifiersAfter(i), "long"):
		w.refuse(t.Position, "'long long' is not supported in Metal")
	case otherKeywords[t.text]:
		w.refuse(t.Position, "'%s' is a keyword of Metal: it cannot be a name, and the emulator does not support its use", t.text)
	case isReserved(t.text) && !keywords[t.text]:
		w.refuse(t.Position, "'%s' is reserved for the compiler, and may not exist in Apple's", t.text)
	case addressSpaces[t.text] && (followsName[after] || before == "." || before == "->"):
		w.refuse(t.Position, "'%s' is an address space, and cannot be a name", t.text)
	case t.text == "threadgroup" && w.amongSpecifiers(i, func(word string) bool { return word == "static" }) && w.inKernel(i):
		w.refuse(t.Position, "a variable in a function cannot be static")
	case builtInWords[t.text] && before == "::":
		w.refuse(t.Position, "'%s' is a keyword, and not in a namespace", t.text)
	case t.text == "auto":
		w.checkAuto(i)
	}
}

// followsName holds the marks that can follow a name, but not an address space.
var followsName = setOf(", ) ; = [ .")

func (w *wordRules) checkAuto(i int) {
	w.deduced[w.tokens[i].line()] = true
	next := i + 1
	for w.tokens.text(next) == "const" || w.tokens.text(next) == "volatile" {
		next++
	}
	if mark := w.tokens.text(next); (mark == "*" || mark == "&") && !w.amongSpecifiers(i, addressSpaces.has) {
		w.refuse(w.tokens[i].Position, needsAddressSpace, "auto "+mark)
	}
}

// specifiersAfter returns the keywords that directly follow token i.
func (w *wordRules) specifiersAfter(i int) []string {
	var words []string
	for next := i + 1; keywords[w.tokens.text(next)]; next++ {
		words = append(words, w.tokens.text(next))
	}
	return words
}

// amongSpecifiers reports whether a word in the run of keywords around token i matches.
func (w *wordRules) amongSpecifiers(i int, matches func(string) bool) bool {
	for keywords[w.tokens.text(i-1)] {
		i--
	}
	return slices.ContainsFunc(w.specifiersAfter(i-1), matches)
}

// inKernel reports whether token i is in the body of a kernel, where rewriting hides a static.
func (w *wordRules) inKernel(i int) bool {
	return slices.ContainsFunc(w.kernels, func(k kernel) bool { return k.bodyStart < i && i < k.bodyEnd })
}

var swizzle = regexp.MustCompile(`^([xyzw]{1,4}|[rgba]{1,4})$`)

// checkNames demands that each word be a keyword, the source's own, or in Apple's library. The
// emulator's header declares more than that.
func (w *wordRules) checkNames(declared set, included bool) {
	for i, t := range w.tokens {
		isMember := w.tokens.text(i-1) == "." || w.tokens.text(i-1) == "->"
		switch {
		case !t.isWord() || w.inAttribute[i] || keywords[t.text] || declared[t.text] || builtInTypes[t.text]:
		case isMember && swizzle.MatchString(t.text):
		case !libraryNames[t.text] && !libraryMacros[t.text] && !libraryMembers[t.text]:
			w.refuse(t.Position, notInLibrary, t.text)
		case !included:
			w.refuse(t.Position, "'%s' needs #include <%s>", t.text, standardHeader)
		}
	}
}

// isReserved reports whether a word belongs to the compiler or to the emulator.
func isReserved(word string) bool {
	return len(word) > 1 && word[0] == '_' && (word[1] == '_' || 'A' <= word[1] && word[1] <= 'Z') ||
		word == emulatorNamespace || strings.HasPrefix(word, "METALSIM_")
}
