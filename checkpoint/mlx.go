package checkpoint

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/weft/weft/internal/errs"
	"github.com/weft/weft/quant"
)

// scheme is how MLX quantised one module. The zero scheme is none.
type scheme struct {
	mode            string
	bits, groupSize int
}

// affine4 is MLX's default, and the scheme of quant.Affine4.
var affine4 = scheme{mode: "affine", bits: 4, groupSize: 64}

func (s scheme) String() string {
	return fmt.Sprintf("%d bits in groups of %d, mode %q", s.bits, s.groupSize, s.mode)
}

// quantization is the object of that name in the config.json of an MLX folder.
type quantization struct {
	defaults  scheme
	overrides map[string]scheme // by module, without wrapperPrefix
}

// wrapperPrefix starts a module's path in some configs and not in others.
const wrapperPrefix = "language_model."

func (q *quantization) of(module string) scheme {
	if override, found := q.overrides[strings.TrimPrefix(module, wrapperPrefix)]; found {
		return override
	}
	return q.defaults
}

// quantizationKey returns the key of MLX's settings, or "". They are usually
// repeated as quantization_config, where other tools name their quant_method.
func quantizationKey(root object) string {
	if root.has("quantization") {
		return "quantization"
	}
	if repeated := root.child("quantization_config"); repeated.has("bits") && !repeated.has("quant_method") {
		return "quantization_config"
	}
	return ""
}

// parseQuantization calls visit with the object that states each scheme.
func parseQuantization(settings object, visit func(source object, stated scheme)) *quantization {
	read := func(source object, fallback scheme) scheme {
		stated := scheme{
			mode:      source.text("mode", affine4.mode),
			bits:      source.integer("bits", fallback.bits, 1, 32),
			groupSize: source.integer("group_size", fallback.groupSize, 1, maxWidth),
		}
		visit(source, stated)
		return stated
	}
	q := &quantization{defaults: read(settings, affine4), overrides: map[string]scheme{}}
	for _, key := range slices.Sorted(maps.Keys(settings.values)) {
		module := strings.TrimPrefix(key, wrapperPrefix)
		switch {
		case settings.is(key, "false"):
			q.overrides[module] = scheme{}
		case settings.values[key][0] == '{':
			q.overrides[module] = read(settings.child(key), q.defaults)
		}
	}
	return q
}

// refuseOtherQuantization fails unless every quantised module is affine4.
func refuseOtherQuantization(root object) {
	const only = "the only quantisation supported is MLX's affine 4 bits in groups of 64"
	key := quantizationKey(root)
	if other := root.child("quantization_config"); other.has("quant_method") {
		other.unsupported("quant_method", only)
	} else if key == "" && len(other.values) > 0 {
		root.unsupported("quantization_config", only)
	}
	if key == "" {
		return
	}
	parseQuantization(root.child(key), func(source object, stated scheme) {
		switch {
		case stated.mode != affine4.mode:
			source.unsupported("mode", only)
		case stated.bits != affine4.bits:
			source.unsupported("bits", only)
		case stated.groupSize != affine4.groupSize:
			source.unsupported("group_size", only)
		}
	})
}

func (c *Checkpoint) readQuantization() error {
	err := c.readObject(configFile, func(root object) {
		if key := quantizationKey(root); key != "" {
			c.quantization = parseQuantization(root.child(key), func(object, scheme) {})
		}
	})
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// quantizedMatrix takes the scheme from the config, because shapes cannot tell:
// 8 bits in groups of 32 look just like 4 bits in groups of 64.
func (c *Checkpoint) quantizedMatrix(module string, weight Tensor) (quant.Matrix, error) {
	if c.quantization == nil || c.quantization.of(module) == (scheme{}) {
		return quant.Matrix{}, errs.Invalid("%s is stored quantised, but %s gives it no quantization", module, configFile)
	}
	if stated := c.quantization.of(module); stated != affine4 {
		return quant.Matrix{}, errs.Unsupported("%s is quantised to %v; weft reads %v", module, stated, affine4)
	}
	scales, err := c.Tensor(module + ".scales")
	if err != nil {
		return quant.Matrix{}, err
	}
	biases, err := c.Tensor(module + ".biases")
	if err != nil {
		return quant.Matrix{}, err
	}
	return AffineMatrix(weight, scales, biases)
}

// AffineMatrix returns the three tensors in which MLX stores weights of 4 bits
// in groups of 64 as a quant.Affine4 matrix that shares their Data.
func AffineMatrix(weight, scales, biases Tensor) (quant.Matrix, error) {
	groups, err := scales.Matrix()
	if err != nil {
		return quant.Matrix{}, err
	}
	if biases.DType != scales.DType || !slices.Equal(biases.Shape, scales.Shape) {
		return quant.Matrix{}, errs.Invalid("tensor %q is %s %v, want %s %v like %q",
			biases.Name, biases.DType, biases.Shape, scales.DType, scales.Shape, scales.Name)
	}
	cols := groups.Cols * affine4.groupSize
	if want := []int{groups.Rows, cols * affine4.bits / 32}; weight.DType != U32 || !slices.Equal(weight.Shape, want) {
		return quant.Matrix{}, errs.Invalid("tensor %q is %s %v, but %v with scales %v need U32 %v",
			weight.Name, weight.DType, weight.Shape, affine4, scales.Shape, want)
	}
	matrix := quant.Matrix{
		Format:      quant.Affine4,
		Rows:        groups.Rows,
		Cols:        cols,
		Data:        weight.Data,
		Scales:      scales.Data,
		Biases:      biases.Data,
		ScaleFormat: groups.Format,
	}
	return matrix, matrix.Validate()
}
