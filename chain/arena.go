package chain

import (
	"cmp"
	"slices"

	"github.com/weft/weft/hal"
	"github.com/weft/weft/kernels"
)

// keptPasses bounds the recordings that an arena keeps for replay. Guidance alternates between two or three shapes.
const keptPasses = 4

// arenaSize is the size of an arena: that of its ports, and the bytes of everything.
type arenaSize struct {
	ports portLengths
	bytes int
}

// arena holds a chain's activations, and the passes that are recorded on them.
type arena struct {
	arenaSize
	memory *hal.Arena
	flat   ports
	passes []*pass // the latest last
}

// pass is the recorded work for one shape.
type pass struct {
	shape       shape
	guards      Guards
	ports       ports
	submissions []*submission
	peaks       peaks // the last submission fills them
}

func (p *pass) close() {
	for _, s := range p.submissions {
		s.cmd.Close()
	}
}

// measure returns the arena that a shape needs, if its ports are to be no smaller than some others.
func (c *Chain) measure(s shape, least portLengths) (arenaSize, error) {
	lengths := least.grownFor(s, c.stack)
	var failure error
	bytes, err := c.device.MeasureScratch(func(cmd *hal.Commands) {
		if flat := lengths.allocate(cmd); cmd.Err() == nil {
			failure = c.record(cmd, &schedule{limit: c.work}, &pass{shape: s, ports: flat.viewsFor(s, c.stack)})
		}
	})
	return arenaSize{ports: lengths, bytes: bytes}, cmp.Or(failure, err)
}

// record records a pass from a list on.
func (c *Chain) record(cmd *hal.Commands, cuts *schedule, p *pass) error {
	x, slots, last := p.ports[streamPort], p.ports[peaksPort], peakCount(c.stack)-1
	r := recorder{
		cmd: cmd, schedule: cuts, sequences: p.shape.sequences, skip: p.shape.skip,
		angles: p.ports[anglesPort], modulation: p.ports[modulationPort], index: p.ports[indexPort],
		guards: p.guards, peaks: slots.Slice(0, 0, last).Reshape(len(c.stack), int(sites)),
	}
	r.wholeStack(c.stack, x)
	kernels.Amax(r.begin("amax", 0), slots.Slice(0, last, last+1), x)
	p.peaks = make(peaks, slots.Len())
	hal.Download(r.cmd, p.peaks, slots)
	return r.err()
}

// allocate gives an empty arena its ports. The rest comes with its first pass.
func (a *arena) allocate(device *hal.Device, size arenaSize) error {
	a.arenaSize, a.memory = size, device.NewArena()
	cmd := a.memory.Commands()
	defer cmd.Close()
	a.flat = size.ports.allocate(cmd)
	return cmd.Err()
}

func (a *arena) holds(size arenaSize) bool { return size.ports == a.ports && size.bytes <= a.bytes }

// find returns the pass that was recorded for a shape, or nil.
func (a *arena) find(s shape, guards Guards) *pass {
	i := slices.IndexFunc(a.passes, func(p *pass) bool { return p.shape.equal(s) && p.guards == guards })
	if i < 0 {
		return nil
	}
	found := a.passes[i]
	a.passes = append(slices.Delete(a.passes, i, i+1), found)
	return found
}

// recordInArena records a new pass and keeps it. After an error the arena is good only for closing.
func (c *Chain) recordInArena(s shape, guards Guards) (*pass, error) {
	a := &c.arena
	if len(a.passes) == keptPasses {
		a.passes[0].close()
		a.passes = slices.Delete(a.passes, 0, 1)
	}
	p := &pass{shape: s, guards: guards, ports: a.flat.viewsFor(s, c.stack)}
	a.passes = append(a.passes, p)
	cuts := &schedule{limit: c.work, arena: a.memory, firstStreamed: c.weights.kept}
	err := c.record(cuts.cut(), cuts, p)
	p.submissions = cuts.submissions
	return p, err
}

func (a *arena) close() {
	for _, p := range a.passes {
		p.close()
	}
	a.memory.Close()
	*a = arena{}
}
