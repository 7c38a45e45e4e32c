package spirv

import "github.com/weft/weft/internal/shader/ir"

var (
	laneSum     = numbers(opGroupNonUniformFAdd, opGroupNonUniformIAdd, opGroupNonUniformIAdd)
	laneProduct = numbers(opGroupNonUniformFMul, opGroupNonUniformIMul, opGroupNonUniformIMul)
	laneMinimum = numbers(opGroupNonUniformFMin, opGroupNonUniformSMin, opGroupNonUniformUMin)
	laneMaximum = numbers(opGroupNonUniformFMax, opGroupNonUniformSMax, opGroupNonUniformUMax)
)

var subgroupFormulas = map[string]formula{
	"subgroupAdd":          combineLanes(groupReduce, laneSum),
	"subgroupInclusiveAdd": combineLanes(groupInclusiveScan, laneSum),
	"subgroupExclusiveAdd": combineLanes(groupExclusiveScan, laneSum),
	"subgroupMul":          combineLanes(groupReduce, laneProduct),
	"subgroupMin":          combineLanes(groupReduce, laneMinimum),
	"subgroupMax":          combineLanes(groupReduce, laneMaximum),
	"subgroupAnd":          combineLanes(groupReduce, integers(opGroupNonUniformBitwiseAnd)),
	"subgroupOr":           combineLanes(groupReduce, integers(opGroupNonUniformBitwiseOr)),
	"subgroupXor":          combineLanes(groupReduce, integers(opGroupNonUniformBitwiseXor)),

	"subgroupElect":          acrossLanes(opGroupNonUniformElect, capabilityGroupNonUniform),
	"subgroupAll":            acrossLanes(opGroupNonUniformAll, capabilityGroupNonUniformVote),
	"subgroupAny":            acrossLanes(opGroupNonUniformAny, capabilityGroupNonUniformVote),
	"subgroupBallot":         acrossLanes(opGroupNonUniformBallot, capabilityGroupNonUniformBallot),
	"subgroupBroadcast":      acrossLanes(opGroupNonUniformBroadcast, capabilityGroupNonUniformBallot),
	"subgroupBroadcastFirst": acrossLanes(opGroupNonUniformBroadcastFirst, capabilityGroupNonUniformBallot),
	"subgroupShuffle":        acrossLanes(opGroupNonUniformShuffle, capabilityGroupNonUniformShuffle),
	"subgroupShuffleXor":     acrossLanes(opGroupNonUniformShuffleXor, capabilityGroupNonUniformShuffle),
	"subgroupShuffleUp":      acrossLanes(opGroupNonUniformShuffleUp, capabilityGroupNonUniformShuffleRelative),
	"subgroupShuffleDown":    acrossLanes(opGroupNonUniformShuffleDown, capabilityGroupNonUniformShuffleRelative),

	"subgroupMatrixMultiplyAccumulate": instruction(opCooperativeMatrixMulAddKHR),
}

func numbers(float, signed, unsigned opcode) byScalar[opcode] {
	return byScalar[opcode]{float: float, signed: signed, unsigned: unsigned}
}

func integers(op opcode) byScalar[opcode] {
	return byScalar[opcode]{signed: op, unsigned: op}
}

// combineLanes is a reduction or a scan.
func combineLanes(operation uint32, choices byScalar[opcode]) formula {
	return func(e *emitter, t ir.Type, args []value) value {
		e.require(capabilityGroupNonUniform, capabilityGroupNonUniformArithmetic)
		return e.op(choices.of(t), t, e.word(scopeSubgroup), operation, args[0].id)
	}
}

// acrossLanes is a vote or an exchange. A second argument names a lane, and must be unsigned.
func acrossLanes(op opcode, capability uint32) formula {
	return func(e *emitter, t ir.Type, args []value) value {
		e.require(capabilityGroupNonUniform, capability)
		if len(args) == 2 {
			args[1] = e.bitcast(args[1], ir.U32)
		}
		return e.op(op, t, append([]uint32{e.word(scopeSubgroup)}, ids(args)...)...)
	}
}
