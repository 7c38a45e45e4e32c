#include "textflag.h"
#include "avx2_amd64.h"
#include "dot_amd64.h"

#define SUM0  Y0
#define SUM1  Y1
#define SUM2  Y2
#define SUM3  Y3
#define PART0 Y4
#define PART1 Y5
#define PART2 Y6
#define PART3 Y7

#define ADD_SCALED(scale, part, sum) \
	VBROADCASTSS scale, Y8; \
	VFMADD231PS  Y8, part, sum

// Each of the eight lanes takes two shares.
#define ADD_BIASES \
	MOVQ         shares_base+80(FP), AX; \
	VBROADCASTSS (AX)(INDEX*4), Y9; \
	VADDPS       Y9, Y9, Y9; \
	ADD_GROUP(ADD_SCALED, BIASES, Y9, Y9, Y9, Y9)

#define NARROW_SUMS

#define OCTET_INPUTS(at) VMOVUPS at, Y10

#define BLOCK_INPUTS(at) \
	VMOVUPS at, Y10; \
	VMOVUPS 32 at, Y11; \
	VMOVUPS 64 at, Y12; \
	VMOVUPS 96 at, Y13

#define ADD_OCTET(LOAD, at, sum) \
	LOAD(at, Y8); \
	VFMADD231PS Y10, Y8, sum

#define ADD_F32(at, sum)    ADD_OCTET(LOAD_F32, at, sum)
#define ADD_F16(at, sum)    ADD_OCTET(LOAD_F16, at, sum)
#define ADD_BF16(at, sum)   ADD_OCTET(LOAD_BF16, at, sum)
#define ADD_BYTES(at, sum)  ADD_OCTET(LOAD_BYTES, at, sum)
#define ADD_SIGNED(at, sum) ADD_OCTET(LOAD_SIGNED, at, sum)

// ADD_PAIRS takes eight bytes of Nibbles, as Arrange describes. Y15 masks a low nibble.
#define ADD_PAIRS(at, byteInputs, nibbleInputs, sum) \
	VPMOVZXBD   at, Y8; \
	VPAND       Y15, Y8, Y9; \
	VCVTDQ2PS   Y8, Y8; \
	VCVTDQ2PS   Y9, Y9; \
	VFMADD231PS byteInputs, Y8, sum; \
	VFMADD231PS nibbleInputs, Y9, sum

#define ADD_NIBBLES(at, sum) \
	ADD_PAIRS(at, Y10, Y12, sum); \
	ADD_PAIRS(8 at, Y11, Y13, sum)

TEXT ·dotF32AVX2(SB), NOSPLIT, $0-80
	DOT(OCTET_INPUTS, 8, ADD_F32, 1)

TEXT ·dotF16AVX2(SB), NOSPLIT, $0-80
	DOT(OCTET_INPUTS, 8, ADD_F16, 2)

TEXT ·dotBF16AVX2(SB), NOSPLIT, $0-80
	DOT(OCTET_INPUTS, 8, ADD_BF16, 2)

TEXT ·dotBytesAVX2(SB), NOSPLIT, $0-160
	DOT_CODES(OCTET_INPUTS, 8, ADD_BYTES, 4)

TEXT ·dotSignedAVX2(SB), NOSPLIT, $0-160
	DOT_CODES(OCTET_INPUTS, 8, ADD_SIGNED, 4)

TEXT ·dotNibblesAVX2(SB), NOSPLIT, $0-160
	SPLAT(0xf, X15, Y15)
	DOT_CODES(BLOCK_INPUTS, 32, ADD_NIBBLES, 8)
