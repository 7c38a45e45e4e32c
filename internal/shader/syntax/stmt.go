package syntax

import "strings"

func (p *parser) block() *Block {
	block := p.openBlock(func() bool { return false })
	p.expect("}")
	return block
}

// openBlock parses "{" and the statements up to "}", or up to where stop says so.
func (p *parser) openBlock(stop func() bool) *Block {
	defer p.restore(p.nest())
	p.attributes().allow()
	block := &Block{At: p.at()}
	p.expect("{")
	var conditions chain
	for !p.is("}") && !stop() {
		if !p.accept(";") {
			guard, attributes := p.guard(&conditions)
			block.List = append(block.List, Guarded[Stmt]{guard, p.statement(attributes)})
		}
	}
	block.End = p.pos()
	return block
}

func (p *parser) statement(attributes Attributes) Stmt {
	if p.is("for") {
		attributes.allow("unroll")
		return p.forStatement(attributes.Find("unroll"))
	}
	attributes.allow()
	switch at := p.at(); {
	case p.is("{"):
		return p.block()
	case p.is("if"):
		return p.ifStatement()
	case p.is("switch"):
		return p.switchStatement()
	case p.is("loop"):
		return p.loopStatement()
	case p.accept("while"):
		return &For{At: at, Cond: p.expression(), Body: p.block()}
	}
	statement := p.lineStatement()
	p.expect(";")
	return statement
}

// lineStatement parses a statement that ends in a semicolon.
func (p *parser) lineStatement() Stmt {
	switch at := p.at(); {
	case p.is("const_assert"):
		return p.constAssert()
	case p.atBreakIf():
		panic(failure(at.Position, "break if must be the last statement of a continuing block"))
	case p.accept("break"):
		return &Break{at}
	case p.accept("continue"):
		return &Continue{at}
	case p.accept("return"):
		if p.is(";") {
			return &Return{At: at}
		}
		return &Return{At: at, Value: p.expression()}
	}
	return p.declarationOrUpdate()
}

func (p *parser) declarationOrUpdate() Stmt {
	if p.is("let") || p.is("var") || p.is("const") {
		return p.value()
	}
	return p.update()
}

// update parses an assignment, an increment, a decrement or a call.
func (p *parser) update() Stmt {
	if p.accept("_") {
		at := p.at()
		p.expect("=")
		return &Assign{At: at, Value: p.expression()}
	}
	if t := p.peek(); t.kind == endOfFile || isKeyword(t.text) && p.following().text != "::" {
		panic(p.expected("a statement"))
	}
	target := p.unary()
	switch at, op := p.at(), p.peek().text; {
	case op == "++", op == "--":
		p.next()
		return &Assign{At: at, Target: target, Op: op[:1]}
	case isAssignment(op):
		p.next()
		return &Assign{At: at, Target: target, Op: strings.TrimSuffix(op, "="), Value: p.expression()}
	}
	call, ok := target.(*Call)
	if !ok {
		panic(p.expected("an assignment"))
	}
	return call
}

func (p *parser) ifStatement() *If {
	defer p.restore(p.nest())
	statement := &If{At: p.at()}
	p.expect("if")
	statement.Cond = p.expression()
	statement.Then = p.block()
	switch {
	case !p.accept("else"):
	case p.is("if"):
		statement.Else = p.ifStatement()
	default:
		statement.Else = p.block()
	}
	return statement
}

func (p *parser) forStatement(unroll *Attribute) *For {
	statement := &For{At: p.at(), Unroll: unroll != nil}
	if unroll != nil && len(unroll.Args) > 0 {
		statement.UnrollIf = unroll.Args[0]
	}
	p.expect("for")
	p.expect("(")
	if !p.is(";") {
		statement.Init = p.declarationOrUpdate()
	}
	p.expect(";")
	if !p.is(";") {
		statement.Cond = p.expression()
	}
	p.expect(";")
	if !p.is(")") {
		statement.Update = p.update()
	}
	p.expect(")")
	statement.Body = p.block()
	return statement
}

func (p *parser) atBreakIf() bool { return p.is("break") && p.following().text == "if" }

func (p *parser) loopStatement() *Loop {
	defer p.restore(p.nest())
	statement := &Loop{At: p.at()}
	p.expect("loop")
	statement.Body = p.openBlock(func() bool { return p.is("continuing") })
	if p.accept("continuing") {
		statement.Continuing = p.openBlock(p.atBreakIf)
		if p.accept("break") {
			p.expect("if")
			statement.BreakIf = p.expression()
			p.expect(";")
		}
		p.expect("}")
	}
	p.expect("}")
	return statement
}

func (p *parser) switchStatement() *Switch {
	statement := &Switch{At: p.at()}
	p.expect("switch")
	statement.Selector = p.expression()
	p.attributes().allow()
	p.expect("{")
	var conditions chain
	for !p.accept("}") {
		guard, attributes := p.guard(&conditions)
		attributes.allow()
		statement.Cases = append(statement.Cases, Guarded[*Case]{guard, p.switchCase()})
	}
	return statement
}

func (p *parser) switchCase() *Case {
	arm := &Case{At: p.at()}
	switch {
	case p.accept("default"):
		arm.Default = true
	case p.accept("case"):
		for more := true; more; more = p.accept(",") && !p.is(":") && !p.is("{") {
			if !arm.Default && p.accept("default") {
				arm.Default = true
			} else {
				arm.Values = append(arm.Values, p.expression())
			}
		}
	default:
		panic(p.expected(`"case" or "default"`))
	}
	p.accept(":")
	arm.Body = p.block()
	return arm
}
