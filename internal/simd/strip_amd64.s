#include "textflag.h"
#include "avx2_amd64.h"

// Registers 0 to 11 hold a tile's sums, two for each row, and 12 and 13 hold inputs.

#define SUMS      DI
#define SUMS_END  R8
#define PANEL     BX // the tile's first row
#define UPPER     CX // the place in that row
#define LOWER     DX // and in the fourth
#define STRIDE    R9
#define STRIP     SI
#define STRIP_END R10

#define PREFETCH_BYTES 1024

// EACH_ROW passes a row's place in the panel, and its two sums in both widths.
#define EACH_ROW(DO) \
	DO((UPPER), Y0, Y1, Z0, Z1); \
	DO((UPPER)(STRIDE*1), Y2, Y3, Z2, Z3); \
	DO((UPPER)(STRIDE*2), Y4, Y5, Z4, Z5); \
	DO((LOWER), Y6, Y7, Z6, Z7); \
	DO((LOWER)(STRIDE*1), Y8, Y9, Z8, Z9); \
	DO((LOWER)(STRIDE*2), Y10, Y11, Z10, Z11)

// MULTIPLY_STRIP has INPUTS load so many inputs of each token at a time.
#define MULTIPLY_STRIP(INPUTS, count, ADD_ROW, STORE_ROW) \
	MOVQ sums_base+0(FP), SUMS; \
	MOVQ sums_len+8(FP), AX; \
	LEAQ (SUMS)(AX*4), SUMS_END; \
	MOVQ panel_base+24(FP), PANEL; \
	MOVQ stride+48(FP), STRIDE; \
	SHLQ $2, STRIDE; \
	MOVQ strip_base+56(FP), STRIP; \
	MOVQ strip_len+64(FP), AX; \
	LEAQ (STRIP)(AX*4), STRIP_END; \
tile: \
	CLEAR4(Y0, Y1, Y2, Y3); \
	CLEAR4(Y4, Y5, Y6, Y7); \
	CLEAR4(Y8, Y9, Y10, Y11); \
	MOVQ strip_base+56(FP), STRIP; \
	LEAQ (STRIDE)(STRIDE*2), AX; \
	MOVQ PANEL, UPPER; \
	LEAQ (PANEL)(AX*1), LOWER; \
	LEAQ (PANEL)(AX*2), PANEL; \
	PCALIGN $32; \
input: \
	INPUTS; \
	EACH_ROW(ADD_ROW); \
	ADDQ $(4*count), UPPER; \
	ADDQ $(4*count), LOWER; \
	ADDQ $(64*count), STRIP; \
	CMPQ STRIP, STRIP_END; \
	JB   input; \
	EACH_ROW(STORE_ROW); \
	CMPQ SUMS, SUMS_END; \
	JB   tile; \
	RETURN

// In AVX2, the two sums of a row are those of the left and of the right eight tokens.

#define ONE_INPUT \
	PREFETCHT0 PREFETCH_BYTES(STRIP); \
	VMOVUPS    (STRIP), Y12; \
	VMOVUPS    32(STRIP), Y13

#define ADD_AVX2(weights, left, right, wide0, wide1) \
	VBROADCASTSS weights, Y14; \
	VFMADD231PS  Y12, Y14, left; \
	VFMADD231PS  Y13, Y14, right

#define STORE_AVX2(weights, left, right, wide0, wide1) \
	VADDPS  (SUMS), left, left; \
	VADDPS  32(SUMS), right, right; \
	VMOVUPS left, (SUMS); \
	VMOVUPS right, 32(SUMS); \
	ADDQ    $64, SUMS

// In AVX-512, they are those of the even and of the odd inputs, which makes enough chains to fill the multipliers.

#define TWO_INPUTS \
	PREFETCHT0 PREFETCH_BYTES(STRIP); \
	PREFETCHT0 (PREFETCH_BYTES+64)(STRIP); \
	VMOVUPS    (STRIP), Z12; \
	VMOVUPS    64(STRIP), Z13

#define ADD_AVX512(weights, narrow0, narrow1, even, odd) \
	VFMADD231PS.BCST weights, Z12, even; \
	VFMADD231PS.BCST 4 weights, Z13, odd

#define STORE_AVX512(weights, narrow0, narrow1, even, odd) \
	VADDPS  odd, even, even; \
	VADDPS  (SUMS), even, even; \
	VMOVUPS even, (SUMS); \
	ADDQ    $64, SUMS

TEXT ·multiplyStripAVX2(SB), NOSPLIT, $0-80
	MULTIPLY_STRIP(ONE_INPUT, 1, ADD_AVX2, STORE_AVX2)

TEXT ·multiplyStripAVX512(SB), NOSPLIT, $0-80
	MULTIPLY_STRIP(TWO_INPUTS, 2, ADD_AVX512, STORE_AVX512)
