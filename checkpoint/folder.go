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
	"github.com/weft/weft/internal/textonly"
)

const (
	weightsFile    = "model.safetensors"
	indexFile      = "model.safetensors.index.json"
	configFile     = "config.json"
	generationFile = "generation_config.json"
)

// folder is a model as transformers and MLX save it.
type folder struct {
	*store
	quantization *quantization // nil unless MLX quantised the folder
}

func openFolder(s *store) (*folder, error) {
	f := &folder{store: s}
	if err := f.openWeights(); err != nil {
		return nil, err
	}
	return f, f.readQuantization()
}

func (f *folder) openWeights() error {
	file, err := f.openFile(weightsFile)
	if err == nil {
		return f.addTensors(file)
	}
	if !errors.Is(err, fs.ErrNotExist) {
		return err
	}

	index, err := f.readFile(indexFile)
	if errors.Is(err, fs.ErrNotExist) {
		return f.explainMissingWeights()
	}
	if err != nil {
		return err
	}
	if err := f.openShards(index); err != nil {
		return fmt.Errorf("%s: %w", filepath.Join(f.path, indexFile), err)
	}
	return nil
}

func (f *folder) openFile(name string) (*File, error) {
	path, err := pathInside(f.path, name)
	if err != nil {
		return nil, err
	}
	file, err := OpenSafetensors(path)
	if err != nil {
		return nil, err
	}
	f.files = append(f.files, file)
	return file, nil
}

func (f *folder) openShards(index []byte) error {
	shardOf, err := parseIndex(index)
	if err != nil {
		return err
	}
	shards := map[string]*File{}
	for _, tensor := range slices.Sorted(maps.Keys(shardOf)) {
		shard := shardOf[tensor]
		file, tried := shards[shard]
		if !tried {
			if file, err = f.openFile(shard); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
			shards[shard] = file
		}
		switch {
		case file != nil && file.Has(tensor):
			f.fileOf[tensor] = file
		case textonly.Ignores(tensor):
		case file == nil:
			return errs.Invalid("the shard %s is missing: %w", shard, fs.ErrNotExist)
		default:
			return errs.Invalid("the shard %s lacks the tensor %q", shard, tensor)
		}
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

func (f *folder) explainMissingWeights() error {
	entries, err := os.ReadDir(f.path)
	if err != nil {
		return err
	}
	for _, other := range []struct{ pattern, problem string }{
		{"model*-of-*.safetensors", "is a shard without " + indexFile},
		{"pytorch_model*.bin", "is a PyTorch pickle; save the model as safetensors"},
		{"*.pth", "is a PyTorch pickle; use the model's Hugging Face safetensors"},
		{"*.gguf", "is a GGUF file; use the model's Hugging Face safetensors"},
		{"*.cmf", "is a CMF file; give its own path"},
		{"*.safetensors", "is not named " + weightsFile},
	} {
		for _, entry := range entries {
			if matches, _ := filepath.Match(other.pattern, entry.Name()); matches {
				return errs.Unsupported("%s has no weights that weft reads: %s %s", f.path, entry.Name(), other.problem)
			}
		}
	}
	return errs.Invalid("%s has neither %s nor %s: %w", f.path, weightsFile, indexFile, fs.ErrNotExist)
}

func (f *folder) readFile(name string) ([]byte, error) { return readFile(f.path, name) }

// readObject passes one of the folder's JSON files to read, and returns its failure.
func (f *folder) readObject(name string, read func(root object)) error {
	data, err := f.readFile(name)
	if err != nil {
		return err
	}
	return withObject(filepath.Join(f.path, name), data, read)
}

func (f *folder) info() Info {
	info := Info{Format: "safetensors"}
	// What is wrong with a config is for Config to report.
	_ = f.readObject(configFile, func(root object) { info.Architecture = root.text("model_type", "") })
	return info
}

func (f *folder) config() (Config, error) {
	var config Config
	var declaresEOS bool
	err := f.readObject(configFile, func(root object) {
		config = readConfig(root)
		declaresEOS = root.present("eos_token_id") || config.Architecture == qwen35 // which has no default
	})
	if err != nil {
		return Config{}, err
	}
	err = f.readObject(generationFile, func(root object) {
		if !declaresEOS && root.has("eos_token_id") {
			config.EOS = nil // The architecture's default is an ordinary token here.
		}
		config.addGeneration(root)
	})
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return Config{}, err
	}
	return config, nil
}

// loneFile is a safetensors file without a folder: tensors and nothing else.
type loneFile struct{ *store }

func openLoneFile(s *store) (loneFile, error) {
	file, err := OpenSafetensors(s.path)
	if err != nil {
		return loneFile{}, err
	}
	s.files = append(s.files, file)
	return loneFile{s}, s.addTensors(file)
}

func (l loneFile) readFile(name string) ([]byte, error) { return nil, l.lacksFile(name) }

func (loneFile) info() Info { return Info{Format: "safetensors"} }

func (l loneFile) config() (Config, error) {
	return Config{}, errs.Invalid("%s holds only tensors; a model is a folder with %s, or a CMF file", l.path, configFile)
}
