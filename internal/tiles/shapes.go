package tiles

import "fmt"

// Shape is what the speed of a problem's tiles depends on, and is enough to make another like it. Shapes are comparable.
type Shape interface {
	// Kind is what another problem must share for a measurement to say anything about it.
	Kind() string
	// Sizes are positive, and need only be near.
	Sizes() []int
	fmt.Stringer
}

// MatMul is the shape of a product with a matrix of weights.
type MatMul struct {
	Format                   string
	Tokens, Rows, Cols       int
	Norm, SwiGLU, Accumulate bool // the steps in the same launch
}

// Kind returns the weights' format.
func (s MatMul) Kind() string { return s.Format }

// Sizes returns the tokens, the rows and the columns.
func (s MatMul) Sizes() []int { return []int{s.Tokens, s.Rows, s.Cols} }

func (s MatMul) String() string {
	return fmt.Sprintf("%s, %d×%d %s", counted(s.Tokens, "token"), s.Rows, s.Cols, s.Format)
}

// Attention is the shape of an attention.
type Attention struct {
	Sequences, Queries, Keys int
	Heads, KeyHeads, Width   int
	Bits                     int // of a quantised cache, or 0
	Causal                   bool
	Positioned               bool // Keys is the size of a cache, which may be partly filled
}

// Kind returns the heads' width, the cache's type and what hides keys.
func (s Attention) Kind() string {
	kind := fmt.Sprintf("width %d", s.Width)
	if s.Bits > 0 {
		kind += fmt.Sprintf(", %d bits", s.Bits)
	}
	if s.Causal {
		kind += ", causal"
	}
	if s.Positioned {
		kind += ", cached"
	}
	return kind
}

// Sizes returns the queries, the keys, and the heads and key heads of all sequences.
func (s Attention) Sizes() []int {
	return []int{s.Queries, s.Keys, s.Sequences * s.Heads, s.Sequences * s.KeyHeads}
}

func (s Attention) String() string {
	return fmt.Sprintf("%s, %d keys, %d/%d heads, %s", counted(s.Queries, "token"), s.Keys, s.Sequences*s.Heads, s.Sequences*s.KeyHeads, s.Kind())
}

// Delta is the shape of a gated delta rule.
type Delta struct {
	Sequences, Tokens int
	Heads, KeyHeads   int
	KeyWidth, Width   int
	Precise           bool
}

// Kind returns the size of a head's state.
func (s Delta) Kind() string { return stateKind(s.KeyWidth, s.Width) }

// Sizes returns the tokens, and the heads of all sequences.
func (s Delta) Sizes() []int { return []int{s.Tokens, s.Sequences * s.Heads} }

func (s Delta) String() string {
	return fmt.Sprintf("%s, %d heads, %s", counted(s.Tokens, "token"), s.Sequences*s.Heads, s.Kind())
}

// Scan is the shape of a MIMO scan.
type Scan struct {
	Tokens, Heads      int // the tokens are those of all sequences
	P, N, Angles, Rank int
	Precise            bool
}

// Kind returns the size of a head's state, and the rank.
func (s Scan) Kind() string { return fmt.Sprintf("%s, rank %d", stateKind(s.P, s.N), s.Rank) }

// Sizes returns the tokens and the heads.
func (s Scan) Sizes() []int { return []int{s.Tokens, s.Heads} }

func (s Scan) String() string {
	return fmt.Sprintf("%s, %d heads, %s", counted(s.Tokens, "token"), s.Heads, s.Kind())
}

func stateKind(rows, columns int) string { return fmt.Sprintf("state %d×%d", rows, columns) }

func counted(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
