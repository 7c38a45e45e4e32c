package ir

// Expr is a typed expression. It is either a value or a place (see IsPlace).
// The Type of a place is the type stored there, and only Load reads it.
type Expr interface{ Type() Type }

// Typed gives an expression its type.
type Typed struct{ T Type }

// Type returns the expression's type, or nil for a call that returns nothing.
func (t Typed) Type() Type { return t.T }

type (
	// Literal is a scalar constant: 0 or 1, an integer, or the bits of a float32, also for F16.
	Literal struct {
		Typed
		Bits uint32
	}

	// Construct builds a vector, an array, a struct or a fragment. No
	// arguments mean zero, of any type. One scalar fills a vector or a
	// fragment. A vector's arguments have its scalar type, and may be vectors.
	Construct struct {
		Typed
		Args []Expr
	}

	// Use is the value of a let or of a parameter.
	Use struct{ Value *Value }

	// Ref is the place of a variable.
	Ref struct{ Variable *Variable }

	// Load is the value in a place.
	Load struct{ Place Expr }

	// Index is an element of an array or a vector, or this lane's Index-th
	// element of a fragment. It is a place if Base is.
	Index struct {
		Typed
		Base, Index Expr
	}

	// Member is a field of a struct. It is a place if Base is.
	Member struct {
		Typed
		Base  Expr
		Field int
	}

	// Swizzle picks two to four components of a vector value. A single one is an Index.
	Swizzle struct {
		Typed
		Base       Expr
		Components []int
	}

	// AddressOf is a pointer to a place.
	AddressOf struct {
		Typed
		Place Expr
	}

	// Deref is the place behind a pointer parameter, which is in the function or the private space.
	// A let never holds a pointer.
	Deref struct {
		Typed
		Pointer Expr
	}

	// Unary applies "-", "!" or "~".
	Unary struct {
		Typed
		Op      string
		Operand Expr
	}

	// Binary applies an operator, as WGSL spells it, to operands of equal
	// length: a scalar beside a vector is already a Construct. "&&" and "||" short-circuit.
	Binary struct {
		Typed
		Op          string
		Left, Right Expr
	}

	// Convert changes the scalar type of a scalar or a vector, keeping the value.
	Convert struct {
		Typed
		Operand Expr
	}

	// Bitcast changes the type and keeps the bits. Both types have one size.
	Bitcast struct {
		Typed
		Operand Expr
	}

	// Call calls a function of the module.
	Call struct {
		Function *Function
		Args     []Expr
	}

	// Builtin calls a built-in function by its WGSL name, with the arguments in
	// WGSL's order. Scalars that WGSL accepts beside vectors (mix's factor,
	// select's condition) are already Constructs.
	Builtin struct {
		Typed
		Pos  Pos
		Name string
		Args []Expr
	}
)

// Type returns the type of the named value.
func (e *Use) Type() Type { return e.Value.Type }

// Type returns the type of the variable.
func (e *Ref) Type() Type { return e.Variable.Type }

// Type returns the type stored in the place.
func (e *Load) Type() Type { return e.Place.Type() }

// Type returns the function's result type.
func (e *Call) Type() Type { return e.Function.Result }

// Root returns the expression that a chain of Index and Member starts from.
func Root(e Expr) Expr {
	for {
		switch part := e.(type) {
		case *Index:
			e = part.Base
		case *Member:
			e = part.Base
		default:
			return e
		}
	}
}

// IsPlace reports whether e names memory rather than a value.
func IsPlace(e Expr) bool {
	switch Root(e).(type) {
	case *Ref, *Deref:
		return true
	}
	return false
}
