#include "textflag.h"
#include "neon_arm64.h"

#define OUT       R1
#define LEFT      R2
#define COLUMN    R3 // the place in the first row
#define ROW       R4 // and in the current one
#define STRIDE    R5
#define FACTOR    R6
#define ROWS_LEFT R7

// These move R0 past their octet.
#define LOAD_SUMS(low, high)  VLD1.P 32(R0), [low.S4, high.S4]
#define STORE_SUMS(low, high) VST1.P [low.S4, high.S4], 32(R0)
#define ADD_ROW(low, high) \
	LOAD_F32(R0); \
	VFMLA V18.S4, V16.S4, low.S4; \
	VFMLA V18.S4, V17.S4, high.S4

#define ONE_OCTET(DO, at) \
	MOVD at, R0; \
	DO(V0, V1)

#define EIGHT_OCTETS(DO, at) \
	MOVD at, R0; \
	DO(V0, V1); DO(V2, V3); DO(V4, V5); DO(V6, V7); DO(V8, V9); DO(V10, V11); DO(V12, V13); DO(V14, V15)

// ADD_COLUMNS keeps so many sums in registers while it goes down the rows, for as long as so many are left.
#define ADD_COLUMNS(EACH, count, columns, row, done) \
columns: \
	CMP  $count, LEFT; \
	BLO  done; \
	EACH(LOAD_SUMS, OUT); \
	MOVD factors_base+24(FP), FACTOR; \
	MOVD factors_len+32(FP), ROWS_LEFT; \
	MOVD COLUMN, ROW; \
row: \
	VLD1R.P 4(FACTOR), [V18.S4]; \
	EACH(ADD_ROW, ROW); \
	ADD  STRIDE<<2, ROW; \
	SUBS $1, ROWS_LEFT; \
	BNE  row; \
	EACH(STORE_SUMS, OUT); \
	ADD  $(4*count), OUT; \
	ADD  $(4*count), COLUMN; \
	SUB  $count, LEFT; \
	B    columns; \
done:

TEXT ·addRowsNEON(SB), NOSPLIT, $0-80
	MOVD sums_base+0(FP), OUT
	MOVD sums_len+8(FP), LEFT
	MOVD rows_base+48(FP), COLUMN
	MOVD stride+72(FP), STRIDE
	ADD_COLUMNS(EIGHT_OCTETS, 64, wide, wideRow, wideDone)
	ADD_COLUMNS(ONE_OCTET, 8, narrow, narrowRow, narrowDone)
	RET

TEXT ·scaleNEON(SB), NOSPLIT, $0-52
	MOVD  out_base+0(FP), OUT
	MOVD  out_len+8(FP), LEFT
	MOVD  values_base+24(FP), R3
	FMOVS factor+48(FP), F2
	VDUP  V2.S[0], V2.S4

quad:
	VLD1.P 16(R3), [V0.S4]
	FMUL(2, 0, 0)
	VST1.P [V0.S4], 16(OUT)
	SUBS   $4, LEFT
	BNE    quad
	RET

TEXT ·multiplyNEON(SB), NOSPLIT, $0-76
	MOVD  out_base+0(FP), OUT
	MOVD  out_len+8(FP), LEFT
	MOVD  a_base+24(FP), R3
	MOVD  b_base+48(FP), R4
	FMOVS factor+72(FP), F2
	VDUP  V2.S[0], V2.S4

quad:
	VLD1.P 16(R3), [V0.S4]
	VLD1.P 16(R4), [V1.S4]
	FMUL(2, 0, 0)
	FMUL(1, 0, 0)
	VST1.P [V0.S4], 16(OUT)
	SUBS   $4, LEFT
	BNE    quad
	RET

// ADD_TERM sets next = series·V0 + term.
#define ADD_TERM(term, series, next) \
	VMOV  term.B16, next.B16; \
	VFMLA V0.S4, series.S4, next.S4

// It follows exp2Go.
TEXT ·exp2NEON(SB), NOSPLIT, $0-36
	MOVD    values_base+0(FP), OUT
	MOVD    values_len+8(FP), LEFT
	FMOVS   shift+24(FP), F10
	VDUP    V10.S[0], V10.S4
	FMOVS   factor+28(FP), F11
	VDUP    V11.S[0], V11.S4
	MOVD    $·exp2Range(SB), R0
	VLD2R   (R0), [V12.S4, V13.S4]
	MOVD    $·exp2Series(SB), R0
	VLD4R.P 16(R0), [V20.S4, V21.S4, V22.S4, V23.S4]
	VLD3R   (R0), [V24.S4, V25.S4, V26.S4]
	SPLAT(127, V14)
	VMOVI   $0, V9.B16

quad:
	VLD1 (OUT), [V0.S4]
	FSUB(10, 0, 0)
	FMUL(11, 0, 0)
	FMAX(12, 0, 0)
	FMIN(13, 0, 0)

	FCVTNS(0, 1) // the nearest integer
	SCVTF(1, 2)
	FSUB(2, 0, 0)
	VADD V14.S4, V1.S4, V1.S4
	VSHL $23, V1.S4, V1.S4 // its power

	ADD_TERM(V21, V20, V3)
	ADD_TERM(V22, V3, V2)
	ADD_TERM(V23, V2, V3)
	ADD_TERM(V24, V3, V2)
	ADD_TERM(V25, V2, V3)
	ADD_TERM(V26, V3, V2)

	FMUL(1, 2, 2)
	VST1.P [V2.S4], 16(OUT)
	FADD(2, 9, 9)
	SUBS   $4, LEFT
	BNE    quad

	FADDP(9, 9, 9)
	FADDP(9, 9, 9)
	FMOVS F9, ret+32(FP)
	RET
