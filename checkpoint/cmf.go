package checkpoint

import (
	"errors"
	"fmt"
	"io/fs"
	"reflect"
	"regexp"
	"slices"
	"strconv"

	"github.com/weft/weft/internal/errs"
)

// cmfModel is a CMF file, or a set of shards.
type cmfModel struct {
	*store
	shards []*cmfFile // in order; the first describes the model
}

// cmfFile is one CMF file.
type cmfFile struct {
	*File
	envelope
	header []byte  // a JSON object
	shard  shardID // zero if the header gives none
	arch   any     // to compare among shards
	hashed []hashedPart
}

// shardID is a shard's number, from 1, and the number of shards.
type shardID struct{ number, count int }

// maxShards is what the five digits of a shard's name can say.
const maxShards = 99_999

var shardName = regexp.MustCompile(`(?s)^(.*)-(\d{5})-of-(\d{5})\.cmf$`)

func (id shardID) path(base string) string {
	return fmt.Sprintf("%s-%05d-of-%05d.cmf", base, id.number, id.count)
}

func openCMF(s *store) (*cmfModel, error) {
	m := &cmfModel{store: s}
	match := shardName.FindStringSubmatch(s.path)
	if match == nil {
		return m, m.openShard(s.path, shardID{number: 1, count: 1})
	}
	base := match[1]
	number, _ := strconv.Atoi(match[2])
	count, _ := strconv.Atoi(match[3])
	if number < 1 || number > count {
		return nil, errs.Invalid("%s is named as shard %d of %d, which cannot be", s.path, number, count)
	}
	for id := (shardID{number: 1, count: count}); id.number <= count; id.number++ {
		err := m.openShard(id.path(base), id)
		if errors.Is(err, fs.ErrNotExist) {
			return nil, errs.Invalid("the shard %s is missing: %w", id.path(base), fs.ErrNotExist)
		}
		if err != nil {
			return nil, err
		}
	}
	return m, nil
}

// openShard adds a file that by its name is the shard named.
func (m *cmfModel) openShard(path string, named shardID) error {
	file := &cmfFile{}
	if _, err := openMapped(path, file.parse); err != nil {
		return err
	}
	m.files, m.shards = append(m.files, file.File), append(m.shards, file)
	m.skill = m.skill || file.Features&(1<<skillBit) != 0

	if stated := file.shard; stated != (shardID{}) && stated != named {
		return errs.Invalid("%s is shard %d of %d by its header, so its name must end in %s",
			path, stated.number, stated.count, stated.path(""))
	}
	if first := m.shards[0]; file.arch != nil && first.arch != nil && !reflect.DeepEqual(file.arch, first.arch) {
		return errs.Invalid("the shards %s and %s are of different models: their headers disagree on arch", first.name, path)
	}
	return m.addTensors(file.File)
}

func (f *cmfFile) parse(data []byte) (*File, error) {
	var err error
	if f.envelope, err = parseEnvelope(data); err != nil {
		return nil, err
	}
	f.File, f.header = &File{tensors: map[string]storedTensor{}}, slices.Clone(f.Header.of(data))
	if err := withObject("the header", f.header, f.readHeader); err != nil {
		return nil, err
	}
	return f.File, f.readDirectory(data)
}

// readHeader takes what concerns the container, and leaves the model to config.
func (f *cmfFile) readHeader(header object) {
	header.decode("arch", &f.arch, "an object")
	if shard := header.child("shard"); header.has("shard") {
		f.shard = shardID{number: shard.integer("no", 0, 1, maxShards), count: shard.integer("count", 0, 1, maxShards)}
		if f.shard.number < 1 || f.shard.number > f.shard.count {
			header.invalid("shard", "want a no from 1 to the count")
		}
	}
	f.noteSectionHashes(header.child("section_hashes"))
}

// withHeader passes the model's header to read, and returns its failure.
func (m *cmfModel) withHeader(read func(header object)) error {
	return withObject(m.shards[0].name+": the header", m.shards[0].header, read)
}

func (m *cmfModel) info() Info {
	info := Info{Format: "cmf"}
	// What is wrong with an arch is for Config to report.
	_ = m.withHeader(func(header object) { info.Architecture = header.child("arch").text("arch_name", "") })
	return info
}
