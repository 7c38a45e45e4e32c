// Every dot product walks four rows side by side. The file that includes this one defines, for its width:
//
//	SUM0 to SUM3    registers 0 to 3, the rows' sums lane by lane
//	PART0 to PART3  registers 4 to 7, those of one group
//	ADD_SCALED      which adds a PART times the scale at an address to a SUM
//	NARROW_SUMS     which leaves the sums in Y0 to Y3

#define SUMS       DI
#define ROWS_LEFT  R8
#define INPUT      SI
#define ROW0       R9
#define ROW1       R10
#define ROW2       R11
#define ROW3       R12
#define AT         BX  // the byte of each row
#define END        R15 // where AT ends
#define AHEAD      DX  // later rows, which are prefetched in the order of memory
#define SCALES     R13
#define GROUPS     R14 // in a row
#define GROUP_LEFT CX

#define PREFETCH_BYTES 2048

// A spread is the bytes of inputs for each byte of weights.
#define ARGUMENTS(spread) \
	MOVQ   sums_base+0(FP), SUMS; \
	MOVQ   sums_len+8(FP), ROWS_LEFT; \
	MOVQ   x_base+24(FP), INPUT; \
	MOVQ   x_len+32(FP), AX; \
	IMUL3Q $(32/spread), AX, END; \
	SHRQ   $3, END; \
	MOVQ   rows_base+48(FP), AHEAD

#define BEGIN_ROWS \
	CLEAR4(Y0, Y1, Y2, Y3); \
	MOVQ stride+72(FP), AX; \
	MOVQ AHEAD, ROW0; \
	LEAQ (ROW0)(AX*1), ROW1; \
	LEAQ (ROW1)(AX*1), ROW2; \
	LEAQ (ROW2)(AX*1), ROW3; \
	LEAQ (ROW3)(AX*1), AHEAD; \
	XORL AT, AT

// STEP has INPUTS(address) load the next count inputs, and ADD(address, sum) take so many weights of each row.
// A prefetch cannot fault.
#define STEP(INPUTS, count, ADD, spread, a, b, c, d) \
	PREFETCHT0 PREFETCH_BYTES(AHEAD)(AT*4); \
	INPUTS((INPUT)(AT*spread)); \
	ADD((ROW0)(AT*1), a); \
	ADD((ROW1)(AT*1), b); \
	ADD((ROW2)(AT*1), c); \
	ADD((ROW3)(AT*1), d); \
	ADDQ $(4*count/spread), AT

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

#define DOT(INPUTS, count, ADD, spread) \
	ARGUMENTS(spread); \
rows: \
	BEGIN_ROWS; \
step: \
	STEP(INPUTS, count, ADD, spread, SUM0, SUM1, SUM2, SUM3); \
	CMPQ AT, END; \
	JB   step; \
	END_ROWS; \
	SUBQ $4, ROWS_LEFT; \
	JNZ  rows; \
	RETURN

// DOT_CODES sums each group apart, and so multiplies by a scale once.
#define DOT_CODES(INPUTS, count, ADD, spread) \
	MOVQ x_len+32(FP), AX; \
	XORL DX, DX; \
	DIVQ group+104(FP); \
	MOVQ AX, GROUPS; \
	MOVQ scales_base+80(FP), SCALES; \
	ARGUMENTS(spread); \
rows: \
	BEGIN_ROWS; \
group: \
	CLEAR4(Y4, Y5, Y6, Y7); \
	MOVQ group+104(FP), GROUP_LEFT; \
step: \
	STEP(INPUTS, count, ADD, spread, PART0, PART1, PART2, PART3); \
	SUBQ $count, GROUP_LEFT; \
	JNZ  step; \
	LEAQ (SCALES)(GROUPS*8), AX; \
	ADD_SCALED((SCALES), PART0, SUM0); \
	ADD_SCALED((SCALES)(GROUPS*4), PART1, SUM1); \
	ADD_SCALED((AX), PART2, SUM2); \
	ADD_SCALED((AX)(GROUPS*4), PART3, SUM3); \
	ADDQ $4, SCALES; \
	CMPQ AT, END; \
	JB   group; \
	LEAQ 4(AX)(GROUPS*4), SCALES; \
	END_ROWS; \
	SUBQ $4, ROWS_LEFT; \
	JNZ  rows; \
	RETURN
