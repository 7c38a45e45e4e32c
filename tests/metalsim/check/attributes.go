package check

import "slices"

// An attribute is one item between [[ and ]].
type attribute struct {
	Position
	name string
	// argument is what stands in its parentheses, if it has any.
	argument tokens
}

// A kernel is what the original says of an entry point. Its types come from the syntax tree.
type kernel struct {
	name       token
	attributes []attribute
	// parameters holds the attributes of each parameter.
	parameters [][]attribute
	// bodyStart and bodyEnd are the indices of its braces.
	bodyStart, bodyEnd int
}

// checkAttributes reads the kernels, and then refuses the attributes that stand anywhere else.
func (w *wordRules) checkAttributes() {
	for i := range w.tokens {
		if w.startsDeclaration(i) {
			w.readKernel(i)
		}
	}
	for i, t := range w.tokens {
		switch {
		case w.inAttribute[i]:
		case t.text == "kernel":
			w.refuse(t.Position, "'kernel' is a keyword: it cannot be a name, and must directly precede 'void' and a function's name")
		case t.text == "__attribute__":
			w.checkPlainAttributes(w.readList(i, i+2, w.tokens.closing(i+1)))
		case w.startsAttributes(i):
			attributes, _ := w.readAttributes(i)
			w.checkPlainAttributes(attributes)
		}
	}
}

func (w *wordRules) checkPlainAttributes(attributes []attribute) {
	for _, a := range attributes {
		_, isInput := kernelInputs[a.name]
		switch {
		case kernelAttributes[a.name]:
			w.refuse(a.Position, "[[%s]] must stand at the start of a kernel's declaration", a.name)
		case isInput || a.name == "buffer":
			w.refuse(a.Position, "[[%s]] must follow the name of a kernel's parameter", a.name)
		case !plainAttributes[a.name]:
			w.refuse(a.Position, "the attribute '%s' is not allowed", a.name)
		}
	}
}

func (w *wordRules) startsDeclaration(i int) bool {
	return i == 0 || declarationEnds[w.tokens.text(i-1)]
}

var declarationEnds = setOf("; { }")

func (w *wordRules) startsAttributes(i int) bool {
	return w.tokens.text(i) == "[" && w.tokens.text(i+1) == "["
}

// readAttributes reads any number of [[...]] from token i on, and returns the index after them.
func (w *wordRules) readAttributes(i int) (attributes []attribute, next int) {
	for w.startsAttributes(i) {
		end := w.tokens.closing(i)
		attributes = append(attributes, w.readList(i, i+1, end)...)
		i = end + 1
	}
	return attributes, i
}

// readList marks the tokens from start to end as an attribute's, and reads the list that opens at open.
func (w *wordRules) readList(start, open, end int) []attribute {
	for i := start; i <= end; i++ {
		w.inAttribute[i] = true
	}
	var attributes []attribute
	for _, item := range w.items(open) {
		words := w.tokens[item.start:item.end]
		a := attribute{Position: words[0].Position, name: words.join()}
		if at := slices.IndexFunc(words, func(t token) bool { return t.text == "(" }); at >= 0 {
			a.name, a.argument = words[:at].join(), words[at+1:words.closing(at)]
		}
		attributes = append(attributes, a)
	}
	return attributes
}

// A span is the tokens from start up to end.
type span struct{ start, end int }

// items splits what is in the bracket at open at its commas, and leaves out empty items.
func (w *wordRules) items(open int) []span {
	var spans []span
	start, end, depth := open+1, w.tokens.closing(open), 0
	for i := start; i <= end; i++ {
		switch text := w.tokens.text(i); {
		case i == end || text == "," && depth == 0:
			if i > start {
				spans = append(spans, span{start, i})
			}
			start = i + 1
		case nesting[text] > 0:
			i = min(w.tokens.closing(i), end-1)
		case text == "<":
			depth++
		case text == ">":
			depth--
		}
	}
	return spans
}

// readKernel reads the head of a kernel, if the declaration that starts at token i is one.
func (w *wordRules) readKernel(i int) {
	keyword := i
	for w.startsAttributes(keyword) {
		keyword = w.tokens.closing(keyword) + 1
	}
	end := min(keyword+1, len(w.tokens))
	if !slices.ContainsFunc(w.tokens[i:end], func(t token) bool { return t.text == "kernel" }) {
		return
	}
	result := keyword
	if w.tokens.text(keyword) == "kernel" {
		result++
	}
	if w.tokens.text(result+2) != "(" {
		return
	}
	k := kernel{name: w.tokens[result+1]}
	k.attributes, _ = w.readAttributes(i)
	w.inAttribute[result-1] = true
	if w.tokens.text(result) != "void" {
		w.refuse(w.tokens[result].Position, "a kernel must return void")
	}
	for _, a := range k.attributes {
		if !kernelAttributes[a.name] {
			w.refuse(a.Position, "the attribute '%s' is not allowed on a kernel", a.name)
		}
	}
	for _, parameter := range w.items(result + 2) {
		k.parameters = append(k.parameters, w.parameterAttributes(parameter))
	}
	if body := w.tokens.closing(result+2) + 1; w.tokens.text(body) == "{" {
		k.bodyStart, k.bodyEnd = body, w.tokens.closing(body)
	}
	w.kernels = append(w.kernels, k)
}

// parameterAttributes reads the attributes that follow a parameter's name, and leaves others unread.
func (w *wordRules) parameterAttributes(parameter span) []attribute {
	for i := parameter.start + 2; i < parameter.end; i++ {
		if w.startsAttributes(i) && w.tokens[i-1].isWord() {
			attributes, _ := w.readAttributes(i)
			for _, a := range attributes {
				if _, isInput := kernelInputs[a.name]; a.name != "buffer" && (!isInput || len(a.argument) > 0) {
					w.refuse(a.Position, "the attribute '%s' is not allowed on a kernel's argument", a.name)
				}
			}
			return attributes
		}
	}
	return nil
}
