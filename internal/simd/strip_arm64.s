#include "textflag.h"
#include "neon_arm64.h"

// V8 to V31 hold a tile's sums, four for each row. V0 to V3 hold one input of the 16 tokens.

#define SUMS      R1
#define SUMS_LEFT R2
#define PANEL     R3 // the next tile's first row
#define STRIDE    R4
#define STRIP     R5
#define LEFT      R6 // of the strip

// EACH_ROW passes a row's place in the panel, and its sums.
#define EACH_ROW(DO) \
	DO(R7, V8, V9, V10, V11); \
	DO(R8, V12, V13, V14, V15); \
	DO(R9, V16, V17, V18, V19); \
	DO(R10, V20, V21, V22, V23); \
	DO(R11, V24, V25, V26, V27); \
	DO(R12, V28, V29, V30, V31)

#define BEGIN_ROW(row, a, b, c, d) \
	VLD1.P 64(R0), [a.S4, b.S4, c.S4, d.S4]; \
	MOVD   PANEL, row; \
	ADD    STRIDE<<2, PANEL

#define ADD_ROW(row, a, b, c, d) \
	VLD1R.P 4(row), [V4.S4]; \
	VFMLA   V0.S4, V4.S4, a.S4; \
	VFMLA   V1.S4, V4.S4, b.S4; \
	VFMLA   V2.S4, V4.S4, c.S4; \
	VFMLA   V3.S4, V4.S4, d.S4

#define STORE_ROW(row, a, b, c, d) VST1.P [a.S4, b.S4, c.S4, d.S4], 64(SUMS)

TEXT ·multiplyStripNEON(SB), NOSPLIT, $0-80
	MOVD sums_base+0(FP), SUMS
	MOVD sums_len+8(FP), SUMS_LEFT
	MOVD panel_base+24(FP), PANEL
	MOVD stride+48(FP), STRIDE

tile:
	MOVD SUMS, R0
	EACH_ROW(BEGIN_ROW)
	MOVD strip_base+56(FP), STRIP
	MOVD strip_len+64(FP), LEFT

input:
	VLD1.P 64(STRIP), [V0.S4, V1.S4, V2.S4, V3.S4]
	EACH_ROW(ADD_ROW)
	SUBS   $16, LEFT
	BNE    input

	EACH_ROW(STORE_ROW)
	SUBS $(6*16), SUMS_LEFT
	BNE  tile
	RET
