package checkpoint

import (
	"context"
	"fmt"
	"io/fs"

	"github.com/weft/weft/internal/errs"
	"github.com/weft/weft/quant"
)

// store is the tensors of a model, over one file or several. Each source fills
// one, and embeds it for the behaviour that it does not change.
type store struct {
	path   string // as given to Open
	files  []*File
	fileOf map[string]*File // by tensor name
	skill  bool             // some file is a CMF skill
}

// addTensors makes all tensors of a file part of the model.
func (s *store) addTensors(file *File) error {
	for _, name := range file.Names() {
		if first := s.fileOf[name]; first != nil {
			return errs.Invalid("the tensor %q is both in %s and in %s", name, first.name, file.name)
		}
		s.fileOf[name] = file
	}
	return nil
}

func (s *store) has(name string) bool { return s.fileOf[name] != nil }

func (s *store) tensor(name string) (Tensor, error) {
	if !s.has(name) {
		return Tensor{}, errs.Invalid("%s has no tensor %q", s.path, name)
	}
	return s.fileOf[name].Tensor(name)
}

func (s *store) matrix(module string) (quant.Matrix, error) {
	weight, err := s.tensor(module + ".weight")
	if err != nil {
		return quant.Matrix{}, err
	}
	return weight.Matrix()
}

func (s *store) verify(context.Context) error {
	return errs.Unsupported("%s cannot be verified: safetensors files carry no hashes", s.path)
}

func (s *store) lacksFile(name string) error {
	return fmt.Errorf("%s holds no %s: %w", s.path, name, fs.ErrNotExist)
}
