// Every dot product walks four rows side by side. SUM0 to SUM3 hold their sums lane by lane, and PART0 to
// PART3 those of one group. The file that includes this one makes them registers 0 to 7 of its width, SCALE
// register 8, and has NARROW_SUMS leave the sums in Y0 to Y3.

#define SUMS      DI
#define ROWS_LEFT R8
#define INPUT     SI
#define INPUT_END R9
#define ROWS      BX  // the first of the four
#define WEIGHTS   DX  // the place in that row
#define STRIDE    R10
#define STRIDE3   R11
#define AHEAD     R12 // runs through the later rows in the order of memory
#define SCALES    R13
#define GROUPS    R14 // in a row
#define GROUP_END CX

#define PREFETCH_BYTES 2048

#define ARGUMENTS \
	MOVQ sums_base+0(FP), SUMS; \
	MOVQ sums_len+8(FP), ROWS_LEFT; \
	MOVQ x_base+24(FP), INPUT; \
	MOVQ x_len+32(FP), AX; \
	LEAQ (INPUT)(AX*4), INPUT_END; \
	MOVQ rows_base+48(FP), ROWS; \
	MOVQ stride+72(FP), STRIDE; \
	LEAQ (STRIDE)(STRIDE*2), STRIDE3

#define BEGIN_ROWS \
	CLEAR4(Y0, Y1, Y2, Y3); \
	MOVQ x_base+24(FP), INPUT; \
	MOVQ ROWS, WEIGHTS; \
	LEAQ (ROWS)(STRIDE*4), ROWS; \
	LEAQ PREFETCH_BYTES(ROWS), AHEAD

// STEP has INPUTS load the next inputs, and ADD(address, sum) take the next bytes of each row. A prefetch cannot fault.
#define STEP(INPUTS, count, ADD, bytes, a, b, c, d) \
	PREFETCHT0 (AHEAD); \
	INPUTS; \
	ADD((WEIGHTS), a); \
	ADD((WEIGHTS)(STRIDE*1), b); \
	ADD((WEIGHTS)(STRIDE*2), c); \
	ADD((WEIGHTS)(STRIDE3*1), d); \
	ADDQ $(4*count), INPUT; \
	ADDQ $bytes, WEIGHTS; \
	ADDQ $(4*bytes), AHEAD

// END_ROWS adds up the lanes of each row, and the four results to the sums.
#define END_ROWS \
	NARROW_SUMS; \
	VHADDPS      Y1, Y0, Y0; \
	VHADDPS      Y3, Y2, Y2; \
	VHADDPS      Y2, Y0, Y0; \
	VEXTRACTF128 $1, Y0, X1; \
	VADDPS       X1, X0, X0; \
	VADDPS       (SUMS), X0, X0; \
	VMOVUPS      X0, (SUMS); \
	ADDQ         $16, SUMS

#define DOT(INPUTS, count, ADD, bytes) \
	ARGUMENTS; \
rows: \
	BEGIN_ROWS; \
step: \
	STEP(INPUTS, count, ADD, bytes, SUM0, SUM1, SUM2, SUM3); \
	CMPQ INPUT, INPUT_END; \
	JB   step; \
	END_ROWS; \
	SUBQ $4, ROWS_LEFT; \
	JNZ  rows; \
	RETURN

#define ADD_SCALED(scale, part, sum) \
	VBROADCASTSS scale, SCALE; \
	VFMADD231PS  SCALE, part, sum

// DOT_CODES sums each group apart, and so multiplies by a scale once.
#define DOT_CODES(INPUTS, count, ADD, bytes) \
	ARGUMENTS; \
	XORL DX, DX; \
	DIVQ group+104(FP); \
	MOVQ AX, GROUPS; \
	MOVQ scales_base+80(FP), SCALES; \
rows: \
	BEGIN_ROWS; \
group: \
	CLEAR4(Y4, Y5, Y6, Y7); \
	MOVQ group+104(FP), AX; \
	LEAQ (INPUT)(AX*4), GROUP_END; \
step: \
	STEP(INPUTS, count, ADD, bytes, PART0, PART1, PART2, PART3); \
	CMPQ INPUT, GROUP_END; \
	JB   step; \
	LEAQ (SCALES)(GROUPS*8), AX; \
	ADD_SCALED((SCALES), PART0, SUM0); \
	ADD_SCALED((SCALES)(GROUPS*4), PART1, SUM1); \
	ADD_SCALED((AX), PART2, SUM2); \
	ADD_SCALED((AX)(GROUPS*4), PART3, SUM3); \
	ADDQ $4, SCALES; \
	CMPQ INPUT, INPUT_END; \
	JB   group; \
	LEAQ 4(AX)(GROUPS*4), SCALES; \
	END_ROWS; \
	SUBQ $4, ROWS_LEFT; \
	JNZ  rows; \
	RETURN
