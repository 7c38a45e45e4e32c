//go:build !purego

#include "textflag.h"

// ARRANGE swaps the middle nibbles of every two bytes, then interleaves the bytes of the run's halves.
#define ARRANGE(from, to) \
	MOVOU     from, X0      \
	MOVO      X0, X1        \
	PSRLW     $4, X1        \
	PXOR      X0, X1        \
	PAND      X2, X1        \
	PXOR      X1, X0        \
	PSLLW     $4, X1        \
	PXOR      X1, X0        \
	PSHUFD    $0xee, X0, X1 \
	PUNPCKLBW X1, X0        \
	MOVOU     X0, to

// func arrangeRows(tiled, plain []byte, rowBytes, runs, pitch int)
TEXT ·arrangeRows(SB), NOSPLIT, $0-72
	MOVQ   tiled_base+0(FP), DI
	MOVQ   plain_base+24(FP), SI
	MOVQ   rowBytes+48(FP), AX
	MOVQ   runs+56(FP), CX
	MOVQ   pitch+64(FP), DX
	LEAQ   (AX)(AX*2), BX
	MOVQ   $0x00f000f0, R8
	MOVQ   R8, X2
	PSHUFD $0, X2, X2

column:
	ARRANGE((SI), (DI))
	ARRANGE((SI)(AX*1), 16(DI))
	ARRANGE((SI)(AX*2), 32(DI))
	ARRANGE((SI)(BX*1), 48(DI))
	ADDQ $16, SI
	ADDQ DX, DI
	DECQ CX
	JNZ  column
	RET
