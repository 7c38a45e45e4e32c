package reference

// Decoder is a language model with a tied output head.
type Decoder struct {
	Embedding Matrix
	Stack
	Norm  []float64
	Pairs int // of a head, that turn
	Theta float64
}

// Logits returns the logits after each token.
func (d Decoder) Logits(tokens []int) [][]float64 { return d.Embedding.Apply(d.Hidden(tokens)) }

// Hidden returns each token's state after the final norm.
func (d Decoder) Hidden(tokens []int) [][]float64 {
	x := make([][]float64, len(tokens))
	for t, token := range tokens {
		x[t] = d.Embedding.Row(token)
	}
	return eachRow(d.Run(x, Pass{Angles: d.Angles}), func(_ int, state []float64) []float64 {
		return Norm(state, d.Norm, d.Epsilon)
	})
}

// Angles returns those of the token at a position.
func (d Decoder) Angles(position int) []float64 { return Angles(position, d.Pairs, d.Theta) }
