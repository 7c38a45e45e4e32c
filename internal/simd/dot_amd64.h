// Every dot product walks four rows side by side. The file that includes this one defines, for its width:
//
//	SUM0 to SUM3    registers 0 to 3, the rows' sums lane by lane
//	PART0 to PART3  registers 4 to 7, those of one group
//	ADD_BIASES      which adds the group's biases to the sums, or has already
//	ADD_SCALED      which adds a register times the value at an address to a SUM
//	NARROW_SUMS     which leaves the sums in Y0 to Y3

#define SUMS       DI
#define INPUT      SI
#define ROW0       R9
#define ROW1       R10
#define ROW2       R11
#define ROW3       R12
#define AT         BX  // the byte of each row
#define AHEAD      DX  // later rows, which are prefetched in the order of memory
#define END        R15 // of AT, in DOT
#define INDEX      R15 // of the group, in DOT_CODES
#define GROUP_LEFT CX  // free between groups
#define GROUPS     R14 // in a row
#define SCALES     R13
#define BIASES     R8

#define PREFETCH_BYTES 2048

#define ARGUMENTS \
	MOVQ sums_base+0(FP), SUMS; \
	MOVQ x_base+24(FP), INPUT; \
	MOVQ rows_base+48(FP), AHEAD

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
// spread is the bytes of inputs for each byte of weights. A prefetch cannot fault.
#define STEP(INPUTS, count, ADD, spread, a, b, c, d) \
	PREFETCHT0 PREFETCH_BYTES(AHEAD)(AT*4); \
	INPUTS((INPUT)(AT*spread)); \
	ADD((ROW0)(AT*1), a); \
	ADD((ROW1)(AT*1), b); \
	ADD((ROW2)(AT*1), c); \
	ADD((ROW3)(AT*1), d); \
	ADDQ $(4*count/spread), AT

// END_ROWS adds up the lanes of each row, and the four results to the sums, which it counts off.
#define END_ROWS \
	NARROW_SUMS; \
	VHADDPS      Y1, Y0, Y0; \
	VHADDPS      Y3, Y2, Y2; \
	VHADDPS      Y2, Y0, Y0; \
	VEXTRACTF128 $1, Y0, X1; \
	VADDPS       X1, X0, X0; \
	VADDPS       (SUMS), X0, X0; \
	VMOVUPS      X0, (SUMS); \
	ADDQ         $16, SUMS; \
	SUBQ         $4, sums_len+8(FP)

#define DOT(INPUTS, count, ADD, spread) \
	ARGUMENTS; \
	IMUL3Q $(32/spread), x_len+32(FP), END; \
	SHRQ   $3, END; \
rows: \
	BEGIN_ROWS; \
step: \
	STEP(INPUTS, count, ADD, spread, SUM0, SUM1, SUM2, SUM3); \
	CMPQ AT, END; \
	JB   step; \
	END_ROWS; \
	JNZ  rows; \
	RETURN

// ADD_GROUP has ADD take four registers, each with its row's scale or bias.
#define ADD_GROUP(ADD, factors, a, b, c, d) \
	LEAQ (factors)(GROUPS*8), AX; \
	ADD((factors), a, SUM0); \
	ADD((factors)(GROUPS*4), b, SUM1); \
	ADD((AX), c, SUM2); \
	ADD((AX)(GROUPS*4), d, SUM3)

// DOT_CODES sums each group apart, and so multiplies by a scale once.
#define DOT_CODES(INPUTS, count, ADD, spread) \
	ARGUMENTS; \
	MOVQ shares_len+88(FP), GROUPS; \
	MOVQ scales_base+104(FP), SCALES; \
	MOVQ biases_base+128(FP), BIASES; \
rows: \
	BEGIN_ROWS; \
	XORL INDEX, INDEX; \
group: \
	CLEAR4(Y4, Y5, Y6, Y7); \
	MOVQ group+152(FP), GROUP_LEFT; \
step: \
	STEP(INPUTS, count, ADD, spread, PART0, PART1, PART2, PART3); \
	SUBQ $count, GROUP_LEFT; \
	JNZ  step; \
	ADD_BIASES; \
	ADD_GROUP(ADD_SCALED, SCALES, PART0, PART1, PART2, PART3); \
	ADDQ $4, SCALES; \
	ADDQ $4, BIASES; \
	INCQ INDEX; \
	CMPQ INDEX, GROUPS; \
	JB   group; \
	IMUL3Q $(3*4), GROUPS, AX; \
	ADDQ AX, SCALES; \
	ADDQ AX, BIASES; \
	END_ROWS; \
	JNZ  rows; \
	RETURN
