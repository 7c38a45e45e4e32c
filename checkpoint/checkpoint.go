// Package checkpoint reads model files: safetensors, and the folders that
// Hugging Face transformers and MLX write. Weights are memory-mapped, not
// copied. The package knows no device and never uses the network.
package checkpoint

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/weft/weft/internal/errs"
	"github.com/weft/weft/quant"
)

// The kinds of error that this package reports, for errors.Is. An absent file
// is fs.ErrNotExist.
var (
	ErrInvalid     = errs.ErrInvalid
	ErrUnsupported = errs.ErrUnsupported
	ErrClosed      = errs.ErrClosed
)

const (
	weightsFile    = "model.safetensors"
	indexFile      = "model.safetensors.index.json"
	configFile     = "config.json"
	generationFile = "generation_config.json"
)

// Checkpoint is an open model folder. It is safe for concurrent use.
type Checkpoint struct {
	dir          string
	files        []*File
	fileOf       map[string]*File // by tensor name
	quantization *quantization    // nil unless MLX quantised the folder
}

// Open maps the weights of a model folder: model.safetensors if it is there,
// or else the shards that model.safetensors.index.json names. Other weight
// files are ignored. Open does not ask whether weft can run the model;
// [Checkpoint.Config] does.
func Open(dir string) (*Checkpoint, error) {
	info, err := os.Stat(dir)
	if err != nil {
		return nil, fmt.Errorf("opening a model folder: %w", err)
	}
	if !info.IsDir() {
		return nil, errs.Invalid("%s is a file; a model is a folder with %s and %s", dir, configFile, weightsFile)
	}

	c := &Checkpoint{dir: dir, fileOf: map[string]*File{}}
	if err = c.openWeights(); err == nil {
		err = c.readQuantization()
	}
	if err != nil {
		_ = c.Close()
		return nil, err
	}
	return c, nil
}

func (c *Checkpoint) openWeights() error {
	file, err := c.openFile(weightsFile)
	if err == nil {
		for name := range file.tensors {
			c.fileOf[name] = file
		}
		return nil
	}
	if !errors.Is(err, fs.ErrNotExist) {
		return err
	}

	index, err := c.ReadFile(indexFile)
	if errors.Is(err, fs.ErrNotExist) {
		return c.explainMissingWeights()
	}
	if err != nil {
		return err
	}
	if err := c.openShards(index); err != nil {
		return fmt.Errorf("%s: %w", filepath.Join(c.dir, indexFile), err)
	}
	return nil
}

func (c *Checkpoint) openFile(name string) (*File, error) {
	path, err := pathInside(c.dir, name)
	if err != nil {
		return nil, err
	}
	file, err := OpenSafetensors(path)
	if err != nil {
		return nil, err
	}
	c.files = append(c.files, file)
	return file, nil
}

func (c *Checkpoint) openShards(index []byte) error {
	shardOf, err := parseIndex(index)
	if err != nil {
		return err
	}
	shards := map[string]*File{}
	for _, tensor := range slices.Sorted(maps.Keys(shardOf)) {
		shard := shardOf[tensor]
		if shards[shard] == nil {
			shards[shard], err = c.openFile(shard)
			if errors.Is(err, fs.ErrNotExist) {
				return errs.Invalid("the shard %s is missing: %w", shard, fs.ErrNotExist)
			}
			if err != nil {
				return err
			}
		}
		if !shards[shard].Has(tensor) {
			return errs.Invalid("the shard %s lacks the tensor %q", shard, tensor)
		}
		c.fileOf[tensor] = shards[shard]
	}
	return nil
}

// parseIndex returns the name of each tensor's shard.
func parseIndex(data []byte) (shardOf map[string]string, err error) {
	index, err := parseObject(data)
	if err != nil {
		return nil, err
	}
	index.decode("weight_map", &shardOf, "an object of file names")
	if len(shardOf) == 0 {
		index.invalid("weight_map", "want at least one tensor")
	}
	return shardOf, index.err()
}

func (c *Checkpoint) explainMissingWeights() error {
	entries, err := os.ReadDir(c.dir)
	if err != nil {
		return err
	}
	for _, other := range []struct{ pattern, problem string }{
		{"model-*-of-*.safetensors", "is a shard without " + indexFile},
		{"pytorch_model*.bin", "is a PyTorch pickle; save the model as safetensors"},
		{"*.pth", "is a PyTorch pickle; use the model's Hugging Face safetensors"},
		{"*.gguf", "is a GGUF file; use the model's Hugging Face safetensors"},
		{"*.safetensors", "is not named " + weightsFile},
	} {
		for _, entry := range entries {
			if matches, _ := filepath.Match(other.pattern, entry.Name()); matches {
				return errs.Unsupported("%s has no weights that weft reads: %s %s", c.dir, entry.Name(), other.problem)
			}
		}
	}
	return errs.Invalid("%s has neither %s nor %s: %w", c.dir, weightsFile, indexFile, fs.ErrNotExist)
}

// Names returns the names of the tensors, sorted.
func (c *Checkpoint) Names() []string { return slices.Sorted(maps.Keys(c.fileOf)) }

// Has reports whether the checkpoint holds a tensor of this name.
func (c *Checkpoint) Has(name string) bool { return c.fileOf[name] != nil }

// Tensor returns a tensor without copying its data.
func (c *Checkpoint) Tensor(name string) (Tensor, error) {
	if !c.Has(name) {
		return Tensor{}, errs.Invalid("%s has no tensor %q", c.dir, name)
	}
	return c.fileOf[name].Tensor(name)
}

// Matrix returns the weights of a linear layer or an embedding, such as
// "model.embed_tokens", in their stored format and without a copy. They are
// the tensor module.weight, with module.scales and module.biases if MLX
// quantised the module.
func (c *Checkpoint) Matrix(module string) (quant.Matrix, error) {
	weight, err := c.Tensor(module + ".weight")
	if err != nil {
		return quant.Matrix{}, err
	}
	if weight.DType == U32 || c.Has(module+".scales") {
		return c.quantizedMatrix(module, weight)
	}
	return weight.Matrix()
}

// ReadFile returns a file of the folder, such as "tokenizer.json". The error is
// fs.ErrNotExist if it is absent, but ErrInvalid for a dangling link, a Git LFS
// pointer or an HTML page in its place.
func (c *Checkpoint) ReadFile(name string) ([]byte, error) { return readFile(c.dir, name) }

// Close unmaps the weights, after which the bytes of the checkpoint's tensors
// and matrices must not be touched. Closing again does nothing.
func (c *Checkpoint) Close() error {
	var failures []error
	for _, file := range c.files {
		failures = append(failures, file.Close())
	}
	return errors.Join(failures...)
}
