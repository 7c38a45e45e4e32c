package check

import (
	"errors"
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"
)

// A node is one line of clang's text dump of a syntax tree, such as
//
//	|-VarDecl 0x55d0 <line:4:1, col:35> col:31 used size 'uint':'unsigned int' cinit
//
// The JSON dump says the same in ten times the bytes.
type node struct {
	// Position is that of a declaration's name, or of the start of anything else.
	Position
	kind string
	// address identifies the node, and previous the declaration that it repeats.
	address, previous string
	// before and after are what precedes and follows the type.
	before, after string
	// written is the type as the source spells it, and resolved the same without its outermost alias.
	written, resolved string

	parent   *node
	children []*node
}

// child returns child i, or an empty node if there is none.
func (n *node) child(i int) *node {
	if i < 0 || i >= len(n.children) {
		return &node{}
	}
	return n.children[i]
}

// childrenOf yields the children of one kind.
func (n *node) childrenOf(kind string) iter.Seq[*node] {
	return func(yield func(*node) bool) {
		for _, child := range n.children {
			if child.kind == kind && !yield(child) {
				return
			}
		}
	}
}

// walk visits n and then, if visit returns true, all that is under it.
func (n *node) walk(visit func(*node) bool) {
	if visit(n) {
		for _, child := range n.children {
			child.walk(visit)
		}
	}
}

// enclosing returns the nearest ancestor that matches, or nil.
func (n *node) enclosing(matches func(*node) bool) *node {
	for above := n.parent; above != nil; above = above.parent {
		if matches(above) {
			return above
		}
	}
	return nil
}

func (n *node) isDeclaration() bool { return strings.HasSuffix(n.kind, "Decl") }

func (n *node) isFunction() bool { return functionKinds[n.kind] }

// isImplicit reports whether clang made a declaration up.
func (n *node) isImplicit() bool {
	return n.isDeclaration() && strings.HasPrefix(n.before, "implicit ")
}

// has reports whether a flag such as "static" follows the type.
func (n *node) has(flag string) bool {
	return strings.Contains(n.after, flag) && slices.Contains(strings.Fields(n.after), flag)
}

// name returns what a declaration declares. An unnamed one gives "" or one of clang's flags.
func (n *node) name() string {
	words := strings.Fields(n.before)
	if n.kind == "NonTypeTemplateParmDecl" {
		words = strings.Fields(n.after)
	}
	for i, word := range words {
		if (word == "struct" || word == "class" || word == "union") && n.kind != "TemplateTypeParmDecl" {
			words = words[:min(i+2, len(words))]
			break
		}
	}
	if len(words) == 0 {
		return ""
	}
	return words[len(words)-1]
}

// castKind returns how a cast converts, such as "FloatingCast", or "" for another node.
func (n *node) castKind() string {
	if !castNodes[n.kind] {
		return ""
	}
	kind := n.after[strings.LastIndexByte(n.after, '<')+1:]
	return kind[:wordLength(kind)]
}

// operator returns the operator of a unary or binary expression.
func (n *node) operator() string {
	_, operator, _ := cutQuoted(n.after)
	return operator
}

// A reference is the declaration that a name stands for.
type reference struct{ kind, address, name string }

// target returns what a DeclRefExpr or a MemberExpr names. A member has no kind.
func (n *node) target() reference {
	head, name, _ := cutQuoted(n.after)
	words := strings.Fields(head)
	at := slices.IndexFunc(words, func(word string) bool { return strings.HasPrefix(word, "0x") })
	switch {
	case at < 1:
		return reference{}
	case n.kind == "MemberExpr":
		return reference{address: words[at], name: strings.TrimLeft(words[at-1], ".->")}
	}
	return reference{words[at-1], words[at], name}
}

// cutQuoted splits text around its first part in single quotes, which may itself hold character literals.
func cutQuoted(text string) (before, quoted, after string) {
	before, rest, _ := strings.Cut(text, "'")
	for i := range len(rest) {
		if rest[i] == '\'' && (i+1 == len(rest) || strings.IndexByte(" :)", rest[i+1]) >= 0) {
			return before, rest[:i], rest[i+1:]
		}
	}
	return before, rest, ""
}

// A treeParser holds the last location read, since the dump leaves out what has not changed.
type treeParser struct{ last Position }

// parseTree reads the output of -ast-dump.
func parseTree(dump string) (*node, error) {
	var parser treeParser
	var path []*node
	for row := range strings.Lines(dump) {
		row = strings.TrimRight(row, "\r\n")
		body := strings.TrimLeft(row, "| `-")
		depth := (len(row) - len(body)) / 2
		if depth > len(path) || depth == 0 && len(path) > 0 {
			return nil, fmt.Errorf("a line of the syntax tree has no parent: %.200q", row)
		}
		n, err := parser.node(body)
		if err != nil {
			return nil, fmt.Errorf("%w in a line of the syntax tree: %.200q", err, row)
		}
		if depth > 0 {
			n.parent = path[depth-1]
			n.parent.children = append(n.parent.children, n)
		}
		path = append(path[:depth], n)
	}
	if len(path) == 0 || path[0].kind != "TranslationUnitDecl" {
		return nil, errors.New("clang printed no syntax tree")
	}
	return path[0], nil
}

func (p *treeParser) node(body string) (n *node, err error) {
	n = &node{}
	n.kind, body, _ = strings.Cut(strings.TrimPrefix(body, "array_filler: "), " ")
	if strings.HasPrefix(body, "0x") {
		n.address, body, _ = strings.Cut(body, " ")
	}
	if rest, found := strings.CutPrefix(body, "parent 0x"); found {
		_, body, _ = strings.Cut(rest, " ")
	}
	if rest, found := strings.CutPrefix(body, "prev "); found {
		n.previous, body, _ = strings.Cut(rest, " ")
	}
	if rest, found := strings.CutPrefix(body, "<"); found {
		if body, err = p.locations(n, rest); err != nil {
			return nil, err
		}
	}
	n.before, n.written, n.after = cutQuoted(body)
	n.before = strings.TrimSpace(n.before)
	n.resolved = n.written
	if strings.HasPrefix(n.after, ":'") {
		_, n.resolved, n.after = cutQuoted(n.after)
	}
	return n, nil
}

// locations reads "start, end> name", of which only a declaration has the last.
func (p *treeParser) locations(n *node, text string) (rest string, err error) {
	if n.Position, rest, err = p.location(text); err != nil {
		return "", err
	}
	if end, found := strings.CutPrefix(rest, ", "); found {
		if _, rest, err = p.location(end); err != nil {
			return "", err
		}
	}
	rest = strings.TrimPrefix(strings.TrimPrefix(rest, ">"), " ")
	if n.isDeclaration() {
		n.Position, rest, err = p.location(rest)
	}
	return rest, err
}

var errLocation = errors.New("no location")

// location reads "file:line:column", "line:line:column" or "col:column".
func (p *treeParser) location(text string) (at Position, rest string, err error) {
	if rest, found := strings.CutPrefix(text, "<invalid sloc>"); found {
		return Position{}, rest, nil
	}
	if column, rest, found := cutNumber(strings.TrimPrefix(text, "col")); found {
		p.last.Column = column
		return p.last, rest, nil
	}
	at, rest, found := cutPosition(text)
	if !found {
		return Position{}, "", errLocation
	}
	if at.File == "line" {
		at.File = p.last.File
	}
	p.last = at
	return at, rest, nil
}

// cutPosition reads "file:line:column" from the start of text. The file's name may hold colons.
func cutPosition(text string) (at Position, rest string, found bool) {
	for i := range len(text) {
		if number, rest, found := cutNumber(text[i:]); found {
			if column, rest, found := cutNumber(rest); found {
				return Position{text[:i], number, column}, rest, true
			}
		}
	}
	return Position{}, text, false
}

// cutNumber reads a colon and a number from the start of text.
func cutNumber(text string) (number int, rest string, found bool) {
	digits, found := strings.CutPrefix(text, ":")
	if !found {
		return 0, text, false
	}
	rest = strings.TrimLeft(digits, "0123456789")
	number, err := strconv.Atoi(digits[:len(digits)-len(rest)])
	return number, rest, err == nil
}
