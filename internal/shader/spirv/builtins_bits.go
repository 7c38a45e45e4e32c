package spirv

import "github.com/weft/weft/internal/shader/ir"

const integerBits = 32

var bitFormulas = map[string]formula{
	"countLeadingZeros":  countLeadingZeros,
	"countOneBits":       instruction(opBitCount),
	"countTrailingZeros": countTrailingZeros,
	"extractBits":        extractBits,
	"firstLeadingBit":    glslByScalar(byScalar[extended]{signed: glslFindSMsb, unsigned: glslFindUMsb}),
	"firstTrailingBit":   glsl(glslFindILsb),
	"insertBits":         insertBits,
	"reverseBits":        instruction(opBitReverse),

	"pack2x16float":   glsl(glslPackHalf2x16),
	"pack4x8snorm":    glsl(glslPackSnorm4x8),
	"pack4x8unorm":    glsl(glslPackUnorm4x8),
	"unpack2x16float": glsl(glslUnpackHalf2x16),
	"unpack4x8snorm":  glsl(glslUnpackSnorm4x8),
	"unpack4x8unorm":  glsl(glslUnpackUnorm4x8),
}

// Both searches give -1 for zero, which both counts turn into 32.

func countLeadingZeros(e *emitter, t ir.Type, args []value) value {
	return e.binary("-", e.number(t, integerBits-1), e.extended(glslFindUMsb, t, args[0]))
}

func countTrailingZeros(e *emitter, t ir.Type, args []value) value {
	return e.extended(glslUMin, t, e.extended(glslFindILsb, t, args[0]), e.number(t, integerBits))
}

func extractBits(e *emitter, t ir.Type, args []value) value {
	extract := byScalar[opcode]{signed: opBitFieldSExtract, unsigned: opBitFieldUExtract}
	offset, count := e.bitField(args[1], args[2])
	return e.op(extract.of(t), t, args[0].id, offset.id, count.id)
}

func insertBits(e *emitter, t ir.Type, args []value) value {
	offset, count := e.bitField(args[2], args[3])
	return e.op(opBitFieldInsert, t, args[0].id, args[1].id, offset.id, count.id)
}

// bitField clamps an offset and a count to the bits of an integer.
func (e *emitter) bitField(offset, count value) (value, value) {
	knownOffset, offsetIsKnown := e.known(offset)
	knownCount, countIsKnown := e.known(count)
	if offsetIsKnown && countIsKnown && uint64(knownOffset)+uint64(knownCount) <= integerBits {
		return offset, count
	}
	width := e.literal(ir.U32, integerBits)
	offset = e.min(offset, width)
	return offset, e.min(count, e.binary("-", width, offset))
}
