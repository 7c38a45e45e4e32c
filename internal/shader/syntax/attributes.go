package syntax

import "slices"

// arity gives the least and the most arguments of each attribute.
var arity = map[string][2]int{
	"align":          {1, 1},
	"binding":        {1, 1},
	"builtin":        {1, 1},
	"compute":        {0, 0},
	"diagnostic":     {2, 2},
	"elif":           {1, 1},
	"else":           {0, 0},
	"group":          {1, 1},
	"id":             {1, 1},
	"if":             {1, 1},
	"must_use":       {0, 0},
	"size":           {1, 1},
	"unroll":         {0, 1},
	"workgroup_size": {1, 3},
}

// chain holds the conditions of the @if and @elif siblings just before a node.
type chain []Expr

// guard parses the attributes of one of a list of siblings, and splits off its condition.
func (p *parser) guard(open *chain) (Guard, Attributes) {
	var condition *Attribute
	var others Attributes
	for _, attribute := range p.attributes() {
		switch {
		case attribute.Name != "if" && attribute.Name != "elif" && attribute.Name != "else":
			others = append(others, attribute)
		case condition != nil:
			panic(failure(attribute.Pos(), "@%s cannot be combined with @%s", attribute.Name, condition.Name))
		default:
			condition = attribute
		}
	}
	return open.extend(condition), others
}

func (c *chain) extend(condition *Attribute) Guard {
	earlier := *c
	*c = nil
	switch {
	case condition == nil:
		return Guard{}
	case condition.Name == "if":
		earlier = nil
	case len(earlier) == 0:
		panic(failure(condition.Pos(), "@%s must follow an @if or an @elif", condition.Name))
	case condition.Name == "else":
		return Guard{Earlier: earlier}
	}
	*c = append(earlier, condition.Args[0])
	return Guard{Earlier: earlier, Cond: condition.Args[0]}
}

func (p *parser) attributes() Attributes {
	var list Attributes
	for p.is("@") {
		attribute := p.attribute()
		if attribute.Name == "diagnostic" {
			continue // nothing here warns, so there is nothing to filter
		}
		if list.Find(attribute.Name) != nil {
			panic(failure(attribute.Pos(), "@%s is repeated", attribute.Name))
		}
		list = append(list, attribute)
	}
	return list
}

func (p *parser) attribute() *Attribute {
	attribute := &Attribute{At: p.at()}
	p.expect("@")
	attribute.Name = p.word()
	bounds, known := arity[attribute.Name]
	if !known {
		panic(failure(attribute.Pos(), "@%s is not an attribute of the kernel language", attribute.Name))
	}
	if bounds[1] > 0 && p.accept("(") {
		attribute.Args = p.expressions(")")
	}
	if count := len(attribute.Args); count < bounds[0] || count > bounds[1] {
		panic(failure(attribute.Pos(), "@%s cannot take %d arguments", attribute.Name, count))
	}
	return attribute
}

// allow refuses every attribute but those named.
func (list Attributes) allow(names ...string) {
	for _, attribute := range list {
		if !slices.Contains(names, attribute.Name) {
			panic(failure(attribute.Pos(), "@%s does not belong here", attribute.Name))
		}
	}
}
