package checkpoint

import "math"

// Rope describes the rotary position embedding. Before scaling, pair i of a
// head turns by Theta^(−2i/HeadDim) radians for each position.
type Rope struct {
	Theta float64
	// Scaling is "" for none, "linear" or "llama3". The fields that it does not
	// use are zero.
	Scaling string
	// Factor divides every frequency under "linear", and the low ones under "llama3".
	Factor float64
	// Under "llama3", a pair that makes fewer than LowFreqFactor turns in
	// OriginalMaxPositions positions is scaled, one that makes more than
	// HighFreqFactor is not, and those between are blended.
	LowFreqFactor, HighFreqFactor float64
	OriginalMaxPositions          int
}

// The real parameters must be positive, and remain so as float32.
const (
	minRopeValue = 1e-30
	maxRopeValue = math.MaxFloat32
)

// readRope reads the rope_theta and rope_scaling of transformers 4 and the
// rope_parameters of transformers 5, with the precedence that the latter gives them.
func readRope(root object, positions int) Rope {
	key := "rope_scaling"
	if len(root.child(key).values) == 0 {
		key = "rope_parameters"
	}
	parameters := root.child(key)
	if parameters.has("full_attention") || parameters.has("sliding_attention") {
		root.unsupported(key, "parameters for each type of layer are not supported")
	}

	theta := root.number("rope_theta", 10000, minRopeValue, maxRopeValue)
	rope := Rope{Theta: parameters.number("rope_theta", theta, minRopeValue, maxRopeValue)}

	typeKey := "rope_type"
	if !parameters.has(typeKey) {
		typeKey = "type"
	}
	switch scaling := parameters.text(typeKey, "default"); scaling {
	case "default":
	case "linear", "llama3":
		rope.Scaling = scaling
		rope.readScaling(root, parameters, positions)
	default:
		parameters.unsupported(typeKey, `the supported types are "default", "linear" and "llama3"`)
	}
	return rope
}

func (r *Rope) readScaling(root, parameters object, positions int) {
	required := func(key string) float64 {
		if !parameters.has(key) {
			parameters.invalid(key, "%s scaling needs it", r.Scaling)
		}
		return parameters.number(key, 1, minRopeValue, maxRopeValue)
	}
	r.Factor = required("factor")

	// These architectures read the partial factor only for a scaled rotation.
	const partialKey = "partial_rotary_factor"
	holder := root
	if parameters.has(partialKey) {
		holder = parameters
	}
	if holder.number(partialKey, 1, 0, 1) != 1 {
		holder.unsupported(partialKey, "the whole head must be rotated")
	}

	if r.Scaling == "llama3" {
		r.LowFreqFactor, r.HighFreqFactor = required("low_freq_factor"), required("high_freq_factor")
		if r.HighFreqFactor <= r.LowFreqFactor {
			parameters.invalid("high_freq_factor", "want more than low_freq_factor, %v", r.LowFreqFactor)
		}
		const originalKey = "original_max_position_embeddings"
		original := parameters.integer(originalKey, positions, 1, maxPositions)
		r.OriginalMaxPositions = root.integer(originalKey, original, 1, maxPositions)
	}
}
