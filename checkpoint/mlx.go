package checkpoint

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/weft/weft/internal/errs"
	"github.com/weft/weft/internal/textonly"
	"github.com/weft/weft/quant"
)

// scheme is how MLX quantised one module. The zero scheme is none.
type scheme struct {
	mode            string
	bits, groupSize int
}

// affine4 is MLX's default.
var affine4 = scheme{mode: "affine", bits: 4, groupSize: 64}

const supportedSchemes = "the only quantisation supported is MLX's affine, of 4 or 8 bits in groups of 32, 64 or 128"

// unsupportedKey returns the setting that keeps weft from reading the scheme, or "".
func (s scheme) unsupportedKey() string {
	if s.mode != affine4.mode {
		return "mode"
	}
	if _, err := quant.Affine(s.bits, affine4.groupSize, quant.BF16); err != nil {
		return "bits"
	}
	if _, err := quant.Affine(s.bits, s.groupSize, quant.BF16); err != nil {
		return "group_size"
	}
	return ""
}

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
	// What an override leaves out is MLX's default too, and not the folder's.
	read := func(source object) scheme {
		stated := scheme{
			mode:      source.text("mode", affine4.mode),
			bits:      source.integer("bits", affine4.bits, 1, 32),
			groupSize: source.integer("group_size", affine4.groupSize, 1, maxWidth),
		}
		visit(source, stated)
		return stated
	}
	q := &quantization{defaults: read(settings), overrides: map[string]scheme{}}
	for _, key := range slices.Sorted(maps.Keys(settings.values)) {
		module := strings.TrimPrefix(key, wrapperPrefix)
		switch {
		case textonly.Ignores(key):
		case settings.is(key, "false"):
			q.overrides[module] = scheme{}
		case settings.values[key][0] == '{':
			q.overrides[module] = read(settings.child(key))
		}
	}
	return q
}

// refuseOtherQuantization fails unless weft can read every quantised module.
func refuseOtherQuantization(root object) {
	key := quantizationKey(root)
	if other := root.child("quantization_config"); other.has("quant_method") {
		other.unsupported("quant_method", supportedSchemes)
	} else if key == "" && len(other.values) > 0 {
		root.unsupported("quantization_config", supportedSchemes)
	}
	if key == "" {
		return
	}
	parseQuantization(root.child(key), func(source object, stated scheme) {
		if refused := stated.unsupportedKey(); refused != "" {
			source.unsupported(refused, supportedSchemes)
		}
	})
}

func (f *folder) readQuantization() error {
	err := f.readObject(configFile, func(root object) {
		if key := quantizationKey(root); key != "" {
			f.quantization = parseQuantization(root.child(key), func(object, scheme) {})
		}
	})
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

func (f *folder) matrix(module string) (quant.Matrix, error) {
	weight, err := f.tensor(module + ".weight")
	if err == nil && (weight.DType == U32 || f.has(module+".scales")) {
		return f.quantizedMatrix(module, weight)
	}
	return f.store.matrix(module)
}

// quantizedMatrix takes the scheme from the config, because shapes cannot tell:
// 8 bits in groups of 32 look just like 4 bits in groups of 64.
func (f *folder) quantizedMatrix(module string, weight Tensor) (quant.Matrix, error) {
	if f.quantization == nil || f.quantization.of(module) == (scheme{}) {
		return quant.Matrix{}, errs.Invalid("%s is stored quantised, but %s gives it no quantization", module, configFile)
	}
	stated := f.quantization.of(module)
	if stated.unsupportedKey() != "" {
		return quant.Matrix{}, errs.Unsupported("%s is quantised to %v; %s", module, stated, supportedSchemes)
	}
	scales, err := f.tensor(module + ".scales")
	if err != nil {
		return quant.Matrix{}, err
	}
	biases, err := f.tensor(module + ".biases")
	if err != nil {
		return quant.Matrix{}, err
	}
	matrix, err := AffineMatrix(weight, scales, biases, stated.bits)
	if err == nil && matrix.Format.Group() != stated.groupSize {
		return quant.Matrix{}, errs.Invalid("%s gives %s %v, but its weight %v and scales %v make groups of %d",
			configFile, module, stated, weight.Shape, scales.Shape, matrix.Format.Group())
	}
	return matrix, err
}

// AffineMatrix returns the three tensors in which MLX stores codes of 4 or 8 bits as
// a matrix that shares their Data. The size of a group follows from their shapes.
func AffineMatrix(weight, scales, biases Tensor, bits int) (quant.Matrix, error) {
	groups, err := scales.Matrix()
	if err != nil {
		return quant.Matrix{}, err
	}
	if _, err := quant.Affine(bits, affine4.groupSize, groups.Format); err != nil {
		return quant.Matrix{}, err
	}
	if biases.DType != scales.DType || !slices.Equal(biases.Shape, scales.Shape) {
		return quant.Matrix{}, errs.Invalid("tensor %q is %s %v, want %s %v like %q",
			biases.Name, biases.DType, biases.Shape, scales.DType, scales.Shape, scales.Name)
	}
	if weight.DType != U32 || len(weight.Shape) != 2 || weight.Shape[0] != groups.Rows {
		return quant.Matrix{}, errs.Invalid("tensor %q is %s %v, but scales %v need a U32 matrix of %d rows",
			weight.Name, weight.DType, weight.Shape, scales.Shape, groups.Rows)
	}
	cols := weight.Shape[1] * 32 / bits
	format, err := quant.Affine(bits, cols/groups.Cols, groups.Format)
	if err != nil || cols%groups.Cols != 0 {
		return quant.Matrix{}, errs.Invalid("tensor %q is U32 %v, but at %d bits scales %v do not cut that into groups of 32, 64 or 128",
			weight.Name, weight.Shape, bits, scales.Shape)
	}
	matrix := quant.Matrix{Format: format, Rows: groups.Rows, Cols: cols, Data: weight.Data, Scales: scales.Data, Biases: biases.Data}
	return matrix, matrix.Validate()
}
