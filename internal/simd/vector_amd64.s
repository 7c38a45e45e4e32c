#include "textflag.h"
#include "avx2_amd64.h"

#define OUT         DI
#define LEFT        CX
#define COLUMN      SI // the place in the first row
#define ROW         BX // and in the current one
#define STRIDE      R8
#define FACTOR      DX
#define FACTORS_END R9

#define LOAD_SUM(offset, y)  VMOVUPS offset(OUT), y
#define ADD_ROW(offset, y)   VFMADD231PS offset(ROW), Y8, y
#define STORE_SUM(offset, y) VMOVUPS y, offset(OUT)

#define ONE_OCTET(DO) DO(0, Y0)
#define EIGHT_OCTETS(DO) \
	DO(0, Y0); DO(32, Y1); DO(64, Y2); DO(96, Y3); DO(128, Y4); DO(160, Y5); DO(192, Y6); DO(224, Y7)

// ADD_COLUMNS keeps so many sums in registers while it goes down the rows, for as long as so many are left.
#define ADD_COLUMNS(EACH, count, columns, row, done) \
columns: \
	CMPQ LEFT, $count; \
	JB   done; \
	EACH(LOAD_SUM); \
	MOVQ factors_base+24(FP), FACTOR; \
	MOVQ COLUMN, ROW; \
row: \
	VBROADCASTSS (FACTOR), Y8; \
	EACH(ADD_ROW); \
	LEAQ (ROW)(STRIDE*4), ROW; \
	ADDQ $4, FACTOR; \
	CMPQ FACTOR, FACTORS_END; \
	JB   row; \
	EACH(STORE_SUM); \
	ADDQ $(4*count), OUT; \
	ADDQ $(4*count), COLUMN; \
	SUBQ $count, LEFT; \
	JMP  columns; \
done:

TEXT ·addRowsAVX2(SB), NOSPLIT, $0-80
	MOVQ sums_base+0(FP), OUT
	MOVQ sums_len+8(FP), LEFT
	MOVQ factors_base+24(FP), FACTOR
	MOVQ factors_len+32(FP), AX
	LEAQ (FACTOR)(AX*4), FACTORS_END
	MOVQ rows_base+48(FP), COLUMN
	MOVQ stride+72(FP), STRIDE
	ADD_COLUMNS(EIGHT_OCTETS, 64, wide, wideRow, wideDone)
	ADD_COLUMNS(ONE_OCTET, 8, narrow, narrowRow, narrowDone)
	RETURN

TEXT ·scaleAVX2(SB), NOSPLIT, $0-52
	MOVQ         out_base+0(FP), OUT
	MOVQ         values_base+24(FP), SI
	VBROADCASTSS factor+48(FP), Y1
	XORL         AX, AX

octet:
	VMULPS  (SI)(AX*4), Y1, Y0
	VMOVUPS Y0, (OUT)(AX*4)
	ADDQ    $8, AX
	CMPQ    AX, out_len+8(FP)
	JB      octet
	RETURN

TEXT ·multiplyAVX2(SB), NOSPLIT, $0-76
	MOVQ         out_base+0(FP), OUT
	MOVQ         a_base+24(FP), SI
	MOVQ         b_base+48(FP), BX
	VBROADCASTSS factor+72(FP), Y1
	XORL         AX, AX

octet:
	VMULPS  (SI)(AX*4), Y1, Y0
	VMULPS  (BX)(AX*4), Y0, Y0
	VMOVUPS Y0, (OUT)(AX*4)
	ADDQ    $8, AX
	CMPQ    AX, out_len+8(FP)
	JB      octet
	RETURN

#define ADD_TERM(index) \
	VBROADCASTSS ·exp2Series+(4*index)(SB), Y3; \
	VFMADD213PS  Y3, Y0, Y2

// It follows exp2Go.
TEXT ·exp2AVX2(SB), NOSPLIT, $0-36
	MOVQ         values_base+0(FP), OUT
	MOVQ         values_len+8(FP), LEFT
	VBROADCASTSS shift+24(FP), Y10
	VBROADCASTSS factor+28(FP), Y11
	VBROADCASTSS ·exp2Range+0(SB), Y12
	VBROADCASTSS ·exp2Range+4(SB), Y13
	SPLAT(127, X14, Y14)
	VXORPS       Y9, Y9, Y9

octet:
	VMOVUPS (OUT), Y0
	VSUBPS  Y10, Y0, Y0
	VMULPS  Y11, Y0, Y0
	VMAXPS  Y0, Y12, Y0 // in this order, a NaN stays
	VMINPS  Y0, Y13, Y0

	VCVTPS2DQ Y0, Y1 // the nearest integer
	VCVTDQ2PS Y1, Y2
	VSUBPS    Y2, Y0, Y0
	VPADDD    Y14, Y1, Y1
	VPSLLD    $23, Y1, Y1 // its power

	VBROADCASTSS ·exp2Series+0(SB), Y2
	ADD_TERM(1)
	ADD_TERM(2)
	ADD_TERM(3)
	ADD_TERM(4)
	ADD_TERM(5)
	ADD_TERM(6)

	VMULPS  Y1, Y2, Y2
	VMOVUPS Y2, (OUT)
	VADDPS  Y2, Y9, Y9
	ADDQ    $32, OUT
	SUBQ    $8, LEFT
	JNZ     octet

	VEXTRACTF128 $1, Y9, X0
	VADDPS       X0, X9, X0
	VHADDPS      X0, X0, X0
	VHADDPS      X0, X0, X0
	VMOVSS       X0, ret+32(FP)
	RETURN
