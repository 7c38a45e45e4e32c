package chain

import "github.com/weft/weft/hal"

// A port is a tensor of the arena that the host fills before a pass.
const (
	streamPort = iota
	anglesPort
	modulationPort
	indexPort
	peaksPort
	portCount
)

// ports holds a tensor for each port that is in use.
type ports [portCount]hal.Tensor

// portLengths holds the elements of each port.
type portLengths [portCount]int

func (s shape) portShapes(stack Stack) (shapes [portCount][]int) {
	shapes[streamPort], shapes[peaksPort] = []int{s.rows(), stack.width()}, []int{peakCount(stack)}
	if s.pairs > 0 {
		shapes[anglesPort] = []int{s.tokens, s.pairs, 2}
	}
	if s.modulated {
		shapes[modulationPort] = []int{rowChunks, stack.width()}
	}
	if s.entries > 0 {
		shapes[modulationPort], shapes[indexPort] = []int{len(stack), s.entries, rowChunks, stack.width()}, []int{s.rows()}
	}
	return shapes
}

// grownFor returns lengths that also hold the ports of a shape.
func (l portLengths) grownFor(s shape, stack Stack) portLengths {
	for port, dims := range s.portShapes(stack) {
		if dims != nil {
			l[port] = max(l[port], product(dims))
		}
	}
	return l
}

// allocate returns flat ports, which passes of many shapes can share.
func (l portLengths) allocate(cmd *hal.Commands) (flat ports) {
	for port, length := range l {
		dtype := hal.F32
		if port == indexPort {
			dtype = hal.U32
		}
		if length > 0 {
			flat[port] = cmd.Scratch(dtype, length)
		}
	}
	return flat
}

// viewsFor returns the starts of flat ports in the shapes of a pass.
func (p ports) viewsFor(s shape, stack Stack) (views ports) {
	for port, dims := range s.portShapes(stack) {
		if dims != nil {
			views[port] = p[port].Slice(0, 0, product(dims)).Reshape(dims...)
		}
	}
	return views
}

func product(dims []int) int {
	n := 1
	for _, dim := range dims {
		n *= dim
	}
	return n
}
