#include "textflag.h"
#include "avx2_amd64.h"
#include "dot_amd64.h"

#define SUM0  Z0
#define SUM1  Z1
#define SUM2  Z2
#define SUM3  Z3
#define PART0 Z4
#define PART1 Z5
#define PART2 Z6
#define PART3 Z7

#define ADD_SCALED(scale, part, sum) VFMADD231PS.BCST scale, part, sum

#define ADD_MASKED(biases, groupSums, sum) VFMADD231PS biases, groupSums, K1, sum

// ADD_BIASES takes 16 groups at a time, one to a lane, and Z14 turns a share into the whole sum.
// Z13 numbers the lanes. Those past the row's end are masked, and their memory is not read.
#define ADD_BIASES \
	TESTQ        $15, INDEX; \
	JNZ          added; \
	MOVQ         GROUPS, CX; \
	SUBQ         INDEX, CX; \
	VPBROADCASTD CX, Z9; \
	VPCMPGTD     Z13, Z9, K1; \
	MOVQ         shares_base+80(FP), AX; \
	VMULPS.Z     (AX)(INDEX*4), Z14, K1, Z9; \
	ADD_GROUP(ADD_MASKED, BIASES, Z9, Z9, Z9, Z9); \
added:

#define ADD_UPPER_HALF(z, y) \
	VEXTRACTF64X4 $1, z, Y8; \
	VADDPS        Y8, y, y

#define NARROW_SUMS \
	ADD_UPPER_HALF(Z0, Y0); \
	ADD_UPPER_HALF(Z1, Y1); \
	ADD_UPPER_HALF(Z2, Y2); \
	ADD_UPPER_HALF(Z3, Y3)

#define BLOCK_INPUTS(at) \
	VMOVUPS at, Z10; \
	VMOVUPS 64 at, Z11

// ADD_NIBBLES takes a block, as Arrange describes. A permutation reads
// only the low nibble of each lane, and Z15 holds the values from 0 to 15.
#define ADD_NIBBLES(at, sum) \
	VPMOVZXBD   at, Z8; \
	VPERMPS     Z15, Z8, Z9; \
	VCVTDQ2PS   Z8, Z8; \
	VFMADD231PS Z10, Z8, sum; \
	VFMADD231PS Z11, Z9, sum

DATA  counting<>+0(SB)/8, $0x0706050403020100
DATA  counting<>+8(SB)/8, $0x0f0e0d0c0b0a0908
GLOBL counting<>(SB), RODATA|NOPTR, $16

TEXT ·dotNibblesAVX512(SB), NOSPLIT, $0-160
	VPMOVZXBD counting<>(SB), Z13
	VCVTDQ2PS Z13, Z15
	SPLAT(0x41800000, X14, Z14) // shareLanes, as f32
	DOT_CODES(BLOCK_INPUTS, 32, ADD_NIBBLES, 8)
