// Package checkpoint reads model files: safetensors, the folders that Hugging
// Face transformers and MLX write, and cortiq's CMF. Weights are memory-mapped,
// not copied. The package knows no device and never uses the network.
package checkpoint

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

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

// Checkpoint is an open model. It is safe for concurrent use.
type Checkpoint struct {
	store  *store
	source source
}

// source is what sets the ways to store a model apart.
type source interface {
	info() Info
	config() (Config, error)
	matrix(module string) (quant.Matrix, error)
	readFile(name string) ([]byte, error)
	verify(ctx context.Context) error
}

// Open maps the weights of a model. The path is one of:
//
//   - A folder with model.safetensors, or else with the shards that
//     model.safetensors.index.json names. Other weight files are ignored, and
//     the shards of a vision tower or a multi-token head may be absent.
//   - A CMF file. Any shard of a set stands for all of them.
//   - A safetensors file, which has tensors but no config.
//
// The files must not be truncated while they are open. Open does not ask
// whether weft can run the model; [Checkpoint.Config] does.
func Open(path string) (*Checkpoint, error) {
	c := &Checkpoint{store: &store{path: path, fileOf: map[string]*File{}}}
	var err error
	if c.source, err = openSource(c.store); err != nil {
		_ = c.Close()
		return nil, err
	}
	return c, nil
}

// openSource goes by a file's content, and by its name if that tells nothing.
func openSource(s *store) (source, error) {
	if info, err := os.Stat(s.path); err == nil && info.IsDir() {
		return openFolder(s)
	}
	start, err := readStart(s.path)
	if err != nil {
		return nil, fmt.Errorf("opening a model: %w", err)
	}
	switch extension := strings.ToLower(filepath.Ext(s.path)); {
	case startsAsCMF(start):
		return openCMF(s)
	case startsAsSafetensors(start), extension == ".safetensors":
		return openLoneFile(s)
	case extension == ".cmf":
		return openCMF(s)
	}
	if kind := recognise(start); kind != "" {
		return nil, errs.Invalid("%s is not a model folder, a CMF file or a safetensors file but %s", s.path, kind)
	}
	return nil, errs.Invalid("%s is not a model folder, a CMF file or a safetensors file", s.path)
}

func readStart(path string) ([]byte, error) {
	if _, err := regularFileSize(path); err != nil {
		return nil, err
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, signatureBytes))
}

// Info is what a checkpoint says of itself, whether or not weft can run it.
type Info struct {
	Format       string   // "safetensors" or "cmf"
	Architecture string   // the model_type or the arch_name, if there is one
	Stacks       []string // those that [Checkpoint.StackConfig] finds
	Files        []string // the paths of the files that hold the tensors
	Skill        bool     // a CMF file of some tensors for another model, which cannot be run
}

// Info describes the checkpoint.
func (c *Checkpoint) Info() Info {
	info := c.source.info()
	info.Stacks, info.Skill = c.stacks(), c.store.skill
	for _, file := range c.store.files {
		info.Files = append(info.Files, file.name)
	}
	slices.Sort(info.Files)
	return info
}

// Config returns the decoder that a folder's config.json and
// generation_config.json describe, or the header of a CMF file. A model that
// weft cannot run exactly is ErrUnsupported, and nonsense is ErrInvalid.
func (c *Checkpoint) Config() (Config, error) {
	if err := c.checkRunnable(); err != nil {
		return Config{}, err
	}
	config, err := c.source.config()
	if err != nil || !config.ZeroCentredNorms {
		return config, err
	}
	shifted, err := c.store.normsAreShifted()
	if err != nil {
		return Config{}, err
	}
	config.ZeroCentredNorms = !shifted
	return config, nil
}

func (c *Checkpoint) checkRunnable() error {
	if c.store.skill {
		return errs.Unsupported("%s is a skill file (feature bit %d): it holds some tensors for another model, and cannot be run",
			c.store.path, skillBit)
	}
	return nil
}

// Names returns the names of the tensors, sorted.
func (c *Checkpoint) Names() []string { return slices.Sorted(maps.Keys(c.store.fileOf)) }

// Has reports whether the checkpoint holds a tensor of this name.
func (c *Checkpoint) Has(name string) bool { return c.store.has(name) }

// Tensor returns a tensor without copying its data.
func (c *Checkpoint) Tensor(name string) (Tensor, error) { return c.store.tensor(name) }

// Matrix returns the weights of a linear layer or an embedding, such as
// "model.embed_tokens", in their stored format and without a copy. They are
// the tensor module.weight, with module.scales and module.biases if MLX
// quantised the module.
func (c *Checkpoint) Matrix(module string) (quant.Matrix, error) { return c.source.matrix(module) }

// Locate returns where a tensor's Data lies, for a device that maps files. The
// file is nil if the tensor is absent or the checkpoint is closed. It belongs
// to the checkpoint, and stays open until Close.
func (c *Checkpoint) Locate(name string) (file *os.File, offset int64) {
	holder := c.store.fileOf[name]
	if holder == nil || holder.closed.Load() {
		return nil, 0
	}
	return holder.handle, holder.tensors[name].offset
}

// ReadFile returns a file of the folder, such as "tokenizer.json". The error is
// fs.ErrNotExist if it is absent, but ErrInvalid for a dangling link, a Git LFS
// pointer or an HTML page in its place. A CMF file answers for tokenizer.json
// and for tokenizer_config.json, which is rebuilt from its header.
func (c *Checkpoint) ReadFile(name string) ([]byte, error) { return c.source.readFile(name) }

// Verify reads all of a CMF model, on all cores, and compares it with the hashes
// that it carries. Damage is ErrInvalid, and names the sections and tensors.
// Safetensors files have no hashes, so for them the error is ErrUnsupported.
func (c *Checkpoint) Verify(ctx context.Context) error { return c.source.verify(ctx) }

// Close unmaps the weights, after which the bytes of the checkpoint's tensors
// and matrices must not be touched. Closing again does nothing.
func (c *Checkpoint) Close() error {
	var failures []error
	for _, file := range c.store.files {
		failures = append(failures, file.Close())
	}
	return errors.Join(failures...)
}
