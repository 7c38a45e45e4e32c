package ir

// Stmt is a statement. Nothing follows a Return, a Break or a Continue in its list.
type Stmt interface{ isStmt() }

type (
	// Let names a value.
	Let struct {
		Value *Value
		Init  Expr
	}

	// Var declares a function variable and sets it, each time it is reached, to Init or else to zero.
	Var struct {
		Variable *Variable
		Init     Expr
	}

	// Assign stores Value in Place. With an Op such as "+" it stores
	// Place Op Value, as Binary defines it, and evaluates Place once.
	Assign struct {
		Place Expr
		Op    string
		Value Expr
	}

	// Eval evaluates an expression for its effects.
	Eval struct{ Expr Expr }

	// Block is a nested scope.
	Block struct{ Body []Stmt }

	// If runs Then or Else.
	If struct {
		Cond       Expr
		Then, Else []Stmt
	}

	// Loop is for, while and loop. It runs Init, and then repeats: leave unless
	// Cond, Body, Continuing, leave if BreakIf. Every part may be absent.
	// Continuing and BreakIf see Body's declarations.
	Loop struct {
		Init       Stmt
		Cond       Expr
		Body       []Stmt
		Continuing []Stmt
		BreakIf    Expr
	}

	// Switch runs the one case that matches an integer. Exactly one case is the default.
	Switch struct {
		Selector Expr
		Cases    []Case
	}

	// Break leaves the innermost Loop or Switch.
	Break struct{}

	// Continue goes to the Continuing part of the innermost Loop.
	Continue struct{}

	// Return leaves the function. Value is nil if it has no result.
	Return struct{ Value Expr }
)

// Case is one arm of a Switch.
type Case struct {
	Values  []*Literal
	Default bool
	Body    []Stmt
}

func (*Let) isStmt()      {}
func (*Var) isStmt()      {}
func (*Assign) isStmt()   {}
func (*Eval) isStmt()     {}
func (*Block) isStmt()    {}
func (*If) isStmt()       {}
func (*Loop) isStmt()     {}
func (*Switch) isStmt()   {}
func (*Break) isStmt()    {}
func (*Continue) isStmt() {}
func (*Return) isStmt()   {}
