package kernels

import "github.com/weft/weft/hal"

// DeltaInputs holds what the gated delta rule reads for each token. All are F32.
type DeltaInputs struct {
	Q, K hal.Tensor // [sequences, tokens, keyHeads, keyWidth], before their L2 norms
	V    hal.Tensor // [sequences, tokens, heads, width]
	A, B hal.Tensor // [sequences, tokens, heads], the logits of the decay's step and of β
}

// DeltaWeights holds the learned tensors of the gated delta rule. Both are F32 [heads].
type DeltaWeights struct {
	LogRate  hal.Tensor // A_log
	StepBias hal.Tensor // dt_bias
}

// DeltaOptions adjusts GatedDelta.
type DeltaOptions struct {
	// State is F32 [sequences, heads, keyWidth, width]. It is where each sequence
	// starts, and takes where it ends. Without it they start from zero.
	State hal.Tensor
	// Position is U32 [sequences], and optional. A sequence whose position is 0 starts from zero, whatever
	// State holds. It is read when the commands run, so one recording serves every step.
	Position hal.Tensor
	// Precise keeps the work off the matrix units, which round their operands to f16.
	Precise bool
}

// MaxDeltaWidth is the widest key that GatedDelta takes.
const MaxDeltaWidth = 256

// GatedDelta records the gated delta rule, the recurrence of a DeltaNet layer. Head h uses the
// Q and K of key head h/(heads/keyHeads), and has a state S of shape [keyWidth, width]. Each token does this:
//
//	k = K/√(ΣK² + 1e-6),  q = Q/√(ΣQ² + 1e-6)/√keyWidth
//	α = exp(−exp(LogRate)·softplus(A + StepBias)),  β = σ(B)
//	S = α·S
//	S = S + k·(β·(V − Sᵀ·k))ᵀ
//	out = Sᵀ·q
//
// out is F32 of V's shape, and overlaps no other argument. The axis of sequences may be left out of
// all the tensors but Position. The key width is at most MaxDeltaWidth.
//
// A few tokens take one launch. More go in chunks, on matrix units where the device has them,
// and then a NaN can also reach the tokens that come before it in its chunk.
func GatedDelta(cmd *hal.Commands, out hal.Tensor, inputs DeltaInputs, weights DeltaWeights, options DeltaOptions) {
	d := delta{out: out, DeltaInputs: inputs, DeltaWeights: weights, DeltaOptions: options}
	record(cmd, "GatedDelta", d.check, func(o *op) {
		if d.stage(o); !o.failed() {
			o.deltaInPieces(d, o.deltaTiles(d))
		}
	})
}

// delta is the arguments of GatedDelta, or of a piece of it. Once staged,
// its tensors have the axis of sequences, and its heads are whole quads.
type delta struct {
	out hal.Tensor
	DeltaInputs
	DeltaWeights
	DeltaOptions

	keyWidth int  // without the padding
	fresh    bool // the State holds nothing yet
}

func (d delta) sequences() int { return d.V.Dim(0) }
func (d delta) tokens() int    { return d.V.Dim(1) }
func (d delta) heads() int     { return d.V.Dim(2) }
func (d delta) width() int     { return d.V.Dim(3) }
func (d delta) keyHeads() int  { return d.K.Dim(2) }

// perToken returns the tensors whose first axes are sequences, tokens and heads.
func (d *delta) perToken() []*hal.Tensor { return []*hal.Tensor{&d.out, &d.Q, &d.K, &d.V, &d.A, &d.B} }

func (d *delta) check(o *op) {
	o.tensor("K", d.K, hal.F32)
	o.checkHeads("K", d.K, MaxDeltaWidth)
	o.tensor("Q", d.Q, hal.F32)
	o.shape("Q", d.Q, d.K.Shape()...)
	o.tensor("V", d.V, hal.F32)
	o.require(d.V.Rank() == d.K.Rank() && d.V.Dim(-3) == d.K.Dim(-3) && d.V.Dim(-4) == d.K.Dim(-4),
		"V is %v, and must have the sequences and the tokens of K, %v", d.V, d.K)
	if o.err != nil {
		return
	}
	heads, scalars := d.V.Dim(-2), d.V.Shape()[:d.V.Rank()-1]
	o.require(heads%d.K.Dim(-2) == 0, "V has %d heads, which is not a multiple of the %d of K", heads, d.K.Dim(-2))
	required := func(name string, t hal.Tensor, shape ...int) {
		o.tensor(name, t, hal.F32)
		o.shape(name, t, shape...)
	}
	required("out", d.out, d.V.Shape()...)
	required("A", d.A, scalars...)
	required("B", d.B, scalars...)
	required("LogRate", d.LogRate, heads)
	required("StepBias", d.StepBias, heads)
	o.optional("State", d.State, hal.F32, append(d.V.Shape()[:d.V.Rank()-3], heads, d.K.Dim(-1), d.V.Dim(-1))...)
	o.optional("Position", d.Position, hal.U32, asSequences(d.V).Dim(0))

	o.apart("out", d.out, "State", d.State)
	names := []string{"Q", "K", "V", "A", "B", "LogRate", "StepBias", "Position"}
	for i, in := range []hal.Tensor{d.Q, d.K, d.V, d.A, d.B, d.LogRate, d.StepBias, d.Position} {
		o.apart("out", d.out, names[i], in)
		o.apart("State", d.State, names[i], in)
	}
}

func (d *delta) stage(o *op) {
	d.keyWidth, d.A, d.B = d.K.Dim(-1), withSequences(d.A, 2), withSequences(d.B, 2)
	if d.State.IsZero() {
		d.Position = hal.Tensor{}
	}
	d.Q, d.K, d.V = o.input(asSequences(d.Q), quad), o.input(asSequences(d.K), quad), o.input(asSequences(d.V), quad)
	d.LogRate, d.StepBias, d.Position = o.input(d.LogRate, 1), o.input(d.StepBias, 1), o.input(d.Position, 1)
	d.out, d.State = o.output(asSequences(d.out), quad), o.updated(withSequences(d.State, 3), quad)
}

// bind adds the arguments of delta/inputs.wgsl to a dispatch that takes V, out and State in vectors of unit elements.
// Each kernel takes those that it reaches.
func (d delta) bind(unit int, dispatch hal.Dispatch) hal.Dispatch {
	constants := dispatch.Program.Constants
	constants["KEY_WIDTH"], constants["STATEFUL"], constants["POSITIONED"] = d.keyWidth, !d.State.IsZero(), !d.Position.IsZero()
	dispatch.In = tensors{
		"q": d.Q, "k": d.K, "v": d.V, "a": d.A, "b": d.B, "log_rate": d.LogRate, "step_bias": d.StepBias,
		"position": d.Position, "states": d.State,
	}
	dispatch.Out = tensors{"out": d.out, "states": d.State}
	dispatch.Params = named{
		"tokens": d.tokens(), "heads": d.heads(), "heads_per_key": d.heads() / d.keyHeads(), "width": d.width() / unit, "resumes": oneIf(!d.fresh),
		"q_strides": headStrides(d.Q, quad), "k_strides": headStrides(d.K, quad),
		"a_strides": headStrides(d.A, 1), "b_strides": headStrides(d.B, 1),
		"v_strides": headStrides(d.V, unit), "out_strides": headStrides(d.out, unit), "state_strides": headStrides(d.State, unit),
	}
	return dispatch
}
