#include "textflag.h"
#include "neon_arm64.h"

// Every dot product walks four rows side by side. V0 to V3 hold their sums, lane by lane.
// V4 to V11 hold two partial sums for each, and V20 on the inputs of a step.

#define SUMS       R1
#define ROWS_LEFT  R2
#define INPUT      R3
#define ROWS       R4 // the first of the next four
#define STRIDE     R5
#define ROW0       R6
#define ROW1       R7
#define ROW2       R8
#define ROW3       R9
#define LEFT       R10 // inputs of the rows
#define GROUP_LEFT R11
#define GROUP      R12
#define SCALES     R13
#define BIASES     R14
#define SHARES     R15
#define SCALE_ROW  R19 // the bytes of a row's scales, or of its biases

#define ARGUMENTS \
	MOVD sums_base+0(FP), SUMS; \
	MOVD sums_len+8(FP), ROWS_LEFT; \
	MOVD rows_base+48(FP), ROWS; \
	MOVD stride+72(FP), STRIDE

#define BEGIN_ROWS \
	MOVD x_base+24(FP), INPUT; \
	MOVD x_len+32(FP), LEFT; \
	MOVD ROWS, ROW0; \
	ADD  STRIDE, ROW0, ROW1; \
	ADD  STRIDE, ROW1, ROW2; \
	ADD  STRIDE, ROW2, ROW3; \
	ADD  STRIDE, ROW3, ROWS

#define CLEAR_PARTIAL_SUMS \
	CLEAR4(V4, V5, V6, V7); \
	CLEAR4(V8, V9, V10, V11)

// EACH_ROW has ADD_ROW(pointer, sum, sum) take the next weights of each row.
#define EACH_ROW(ADD_ROW) \
	ADD_ROW(ROW0, V4, V8); \
	ADD_ROW(ROW1, V5, V9); \
	ADD_ROW(ROW2, V6, V10); \
	ADD_ROW(ROW3, V7, V11)

// JOIN_PARTIAL_SUMS leaves one for each row, in V4 to V7.
#define JOIN_PARTIAL_SUMS \
	FADD(8, 4, 4); \
	FADD(9, 5, 5); \
	FADD(10, 6, 6); \
	FADD(11, 7, 7)

// END_ROWS adds up the lanes of four registers, and the four results to the sums.
#define END_ROWS(a, b, c, d) \
	FADDP(b, a, 0); \
	FADDP(d, c, 2); \
	FADDP(2, 0, 0); \
	VLD1   (SUMS), [V1.S4]; \
	FADD(1, 0, 0); \
	VST1.P [V0.S4], 16(SUMS)

#define OCTET_INPUTS VLD1.P 32(INPUT), [V20.S4, V21.S4]

#define BLOCK_INPUTS \
	VLD1.P 64(INPUT), [V20.S4, V21.S4, V22.S4, V23.S4]; \
	VLD1.P 64(INPUT), [V24.S4, V25.S4, V26.S4, V27.S4]

#define DOT(ADD_ROW) \
	ARGUMENTS; \
rows: \
	BEGIN_ROWS; \
	CLEAR_PARTIAL_SUMS; \
step: \
	OCTET_INPUTS; \
	EACH_ROW(ADD_ROW); \
	SUBS $8, LEFT; \
	BNE  step; \
	JOIN_PARTIAL_SUMS; \
	END_ROWS(4, 5, 6, 7); \
	SUBS $4, ROWS_LEFT; \
	BNE  rows; \
	RET

// ADD_SCALED takes the factor at R0, and moves R0 a row down.
#define ADD_SCALED(part, sum) \
	VLD1R (R0), [V16.S4]; \
	ADD   SCALE_ROW, R0; \
	VFMLA V16.S4, part.S4, sum.S4

// ADD_GROUP adds four registers to the sums, each times its row's scale or bias.
#define ADD_GROUP(factors, a, b, c, d) \
	MOVD factors, R0; \
	ADD_SCALED(a, V0); \
	ADD_SCALED(b, V1); \
	ADD_SCALED(c, V2); \
	ADD_SCALED(d, V3); \
	ADD  $4, factors

// LOAD_SHARES gives each lane of V17 four shares of the sum of a group's inputs.
#define LOAD_SHARES \
	VLD1R.P 4(SHARES), [V17.S4]; \
	FADD(17, 17, 17); \
	FADD(17, 17, 17)

// DOT_CODES sums each group apart, and so multiplies by a scale once.
#define DOT_CODES(INPUTS, count, ADD_ROW) \
	ARGUMENTS; \
	MOVD shares_len+88(FP), SCALE_ROW; \
	LSL  $2, SCALE_ROW; \
	MOVD scales_base+104(FP), SCALES; \
	MOVD biases_base+128(FP), BIASES; \
	MOVD group+152(FP), GROUP; \
rows: \
	BEGIN_ROWS; \
	CLEAR4(V0, V1, V2, V3); \
	MOVD shares_base+80(FP), SHARES; \
group: \
	CLEAR_PARTIAL_SUMS; \
	MOVD GROUP, GROUP_LEFT; \
step: \
	INPUTS; \
	EACH_ROW(ADD_ROW); \
	SUBS $count, GROUP_LEFT; \
	BNE  step; \
	JOIN_PARTIAL_SUMS; \
	LOAD_SHARES; \
	ADD_GROUP(BIASES, V17, V17, V17, V17); \
	ADD_GROUP(SCALES, V4, V5, V6, V7); \
	SUBS GROUP, LEFT; \
	BNE  group; \
	ADD  SCALE_ROW<<1, SCALE_ROW, R0; \
	ADD  R0, SCALES; \
	ADD  R0, BIASES; \
	END_ROWS(0, 1, 2, 3); \
	SUBS $4, ROWS_LEFT; \
	BNE  rows; \
	RET

#define ADD_OCTET(LOAD, at, low, high) \
	LOAD(at); \
	VFMLA V20.S4, V16.S4, low.S4; \
	VFMLA V21.S4, V17.S4, high.S4

#define ADD_F32(at, low, high)    ADD_OCTET(LOAD_F32, at, low, high)
#define ADD_F16(at, low, high)    ADD_OCTET(LOAD_F16, at, low, high)
#define ADD_BF16(at, low, high)   ADD_OCTET(LOAD_BF16, at, low, high)
#define ADD_BYTES(at, low, high)  ADD_OCTET(LOAD_BYTES, at, low, high)
#define ADD_SIGNED(at, low, high) ADD_OCTET(LOAD_SIGNED, at, low, high)

// ADD_PAIRS takes the eight bytes of Nibbles that are widened in V17, as Arrange describes. V31 masks a low nibble.
#define ADD_PAIRS(bytes0, bytes1, nibbles0, nibbles1, low, high) \
	VUXTL  V17.H4, V16.S4; \
	VUXTL2 V17.H8, V17.S4; \
	VAND   V31.B16, V16.B16, V18.B16; \
	VAND   V31.B16, V17.B16, V19.B16; \
	SCVTF(16, 16); \
	SCVTF(17, 17); \
	SCVTF(18, 18); \
	SCVTF(19, 19); \
	VFMLA bytes0.S4, V16.S4, low.S4; \
	VFMLA bytes1.S4, V17.S4, high.S4; \
	VFMLA nibbles0.S4, V18.S4, low.S4; \
	VFMLA nibbles1.S4, V19.S4, high.S4

#define ADD_NIBBLES(at, low, high) \
	VLD1.P 16(at), [V30.B16]; \
	VUXTL  V30.B8, V17.H8; \
	ADD_PAIRS(V20, V21, V24, V25, low, high); \
	VUXTL2 V30.B16, V17.H8; \
	ADD_PAIRS(V22, V23, V26, V27, low, high)

TEXT ·dotF32NEON(SB), NOSPLIT, $0-80
	DOT(ADD_F32)

TEXT ·dotF16NEON(SB), NOSPLIT, $0-80
	DOT(ADD_F16)

TEXT ·dotBF16NEON(SB), NOSPLIT, $0-80
	DOT(ADD_BF16)

TEXT ·dotBytesNEON(SB), NOSPLIT, $0-160
	DOT_CODES(OCTET_INPUTS, 8, ADD_BYTES)

TEXT ·dotSignedNEON(SB), NOSPLIT, $0-160
	DOT_CODES(OCTET_INPUTS, 8, ADD_SIGNED)

TEXT ·dotNibblesNEON(SB), NOSPLIT, $0-160
	SPLAT(0xf, V31)
	DOT_CODES(BLOCK_INPUTS, 32, ADD_NIBBLES)
