package check

import (
	"regexp"
	"strconv"
	"strings"
)

// A typeInfo is what the rules need to know of a type that clang has printed.
type typeInfo struct {
	// scalar is the name of the type, or of its components, without qualifiers: "unsigned int", "Params".
	scalar string
	// components is 1 unless the type is one of clang's vectors.
	components int
	isArray    bool
	// levels counts the * and &, and spaces the address spaces that qualify what they point to.
	levels, spaces int
	// space is where an object of the type lives, and pointeeSpace where what it points to does. Either may be "".
	space, pointeeSpace string
}

func (t typeInfo) isVector() bool { return t.components > 1 && t.levels == 0 && !t.isArray }

func (t typeInfo) is(scalar string) bool { return t.scalar == scalar && t.levels == 0 && !t.isArray }

var (
	wordsOfMSL = strings.NewReplacer(
		"const __attribute__((address_space(2)))", "constant",
		"__attribute__((address_space(1)))", "device",
		"__attribute__((address_space(2)))", "constant",
		"__attribute__((address_space(3)))", "threadgroup",
		"__attribute__((noderef))", "thread",
		"_Float16", "half",
		"__bf16", "bfloat",
	)
	vectorAttribute = regexp.MustCompile(` __attribute__\(\(ext_vector_type\((\d+)\)\)\)`)
	// wholeVector has the u of an unsigned component, the component, its qualifiers and the length.
	wholeVector = regexp.MustCompile(`(?:(u)nsigned )?(\w+)((?: (?:const|volatile|device|constant|threadgroup|thread))*)` + vectorAttribute.String())
	// pointerArgument finds a template's argument that ends in * or &.
	pointerArgument = regexp.MustCompile(`[<,]([^<>,]+[*&])[,>]`)
	anyWord         = regexp.MustCompile(`\w+`)
	qualifiers      = setOf("const volatile __restrict restrict struct class union enum")
)

// spell gives the types in a text of clang's as MSL writes them.
func spell(printed string) string {
	return wholeVector.ReplaceAllString(wordsOfMSL.Replace(printed), "${1}${2}${4}${3}")
}

// parseType reads a type whose aliases, if it has any that hide a pointer or an address space, are expanded.
func parseType(printed string) typeInfo {
	info := typeInfo{components: 1}
	outline := withoutArguments(wordsOfMSL.Replace(printed))
	if size := vectorAttribute.FindStringSubmatch(outline); size != nil {
		info.components, _ = strconv.Atoi(size[1])
		outline = strings.Replace(outline, size[0], " ", 1)
	}
	var name []string
	for _, t := range scan(strings.ReplaceAll(outline, "&&", "&")).tokens {
		switch {
		case t.text == "*" || t.text == "&":
			info.levels++
			info.space, info.pointeeSpace = "", info.space
		case t.text == "[":
			info.isArray = true
		case addressSpaces[t.text]:
			info.space = t.text
			info.spaces++
		case t.isWord() && !qualifiers[t.text]:
			name = append(name, t.text)
		}
	}
	info.scalar = strings.Join(name, " ")
	return info
}

// withoutArguments empties the angle and square brackets of a type, and the parentheses of a decltype.
func withoutArguments(printed string) string {
	var outline strings.Builder
	depth := 0
	for i := 0; i < len(printed); i++ {
		c := printed[i]
		if c == '>' || c == ']' || c == ')' {
			depth = max(depth-1, 0)
		}
		if depth == 0 {
			outline.WriteByte(c)
		}
		if c == '<' || c == '[' || c == '(' && (depth > 0 || strings.HasSuffix(printed[:i], "decltype")) {
			depth++
		}
	}
	return outline.String()
}

// resultType returns the part of a function's type that precedes its parameters.
func resultType(printed string) string {
	depth := 0
	for i := strings.LastIndexByte(printed, ')'); i >= 0; i-- {
		if depth += nesting[printed[i:i+1]]; depth == 0 {
			return printed[:i]
		}
	}
	return printed
}

// typeOf returns the type of a declaration or an expression.
func (t *treeRules) typeOf(n *node) typeInfo { return t.readType(n.resolved) }

func (t *treeRules) readType(printed string) typeInfo {
	info, found := t.types[printed]
	if !found {
		info = parseType(t.expand(printed))
		t.types[printed] = info
	}
	return info
}

// expand replaces the source's aliases, since clang resolves only the outermost.
func (t *treeRules) expand(printed string) string {
	return anyWord.ReplaceAllStringFunc(printed, func(word string) string {
		if meaning, found := t.aliases[word]; found {
			return meaning
		}
		return word
	})
}

// defineAlias records an alias that brings a pointer or an address space into the types that use it.
func (t *treeRules) defineAlias(n *node) {
	written := t.expand(n.written)
	delete(t.aliases, n.name())
	if info := parseType(written); info.levels > 0 || info.spaces > 0 {
		t.aliases[n.name()] = written
	}
	clear(t.types)
}
