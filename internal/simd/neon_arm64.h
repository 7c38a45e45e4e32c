// Instructions that Go's assembler lacks. They take the numbers of V registers, with the destination last as in Go.

#define UNARY(opcode, n, d)     WORD $(opcode | (n)<<5 | (d))
#define BINARY(opcode, m, n, d) WORD $(opcode | (m)<<16 | (n)<<5 | (d))

// On four lanes of 32 bits.
#define FADD(m, n, d)  BINARY(0x4e20d400, m, n, d)
#define FSUB(m, n, d)  BINARY(0x4ea0d400, m, n, d) // n − m
#define FMUL(m, n, d)  BINARY(0x6e20dc00, m, n, d)
#define FMAX(m, n, d)  BINARY(0x4e20f400, m, n, d)
#define FMIN(m, n, d)  BINARY(0x4ea0f400, m, n, d)
#define FADDP(m, n, d) BINARY(0x6e20d400, m, n, d) // the sums of n's pairs, then of m's
#define SCVTF(n, d)    UNARY(0x4e21d800, n, d)     // integer to f32
#define FCVTNS(n, d)   UNARY(0x4e21a800, n, d)     // f32 to the nearest integer

// Between one half of a register and a whole one. A 2 means the upper half.
#define FCVTL(n, d)   UNARY(0x0e217800, n, d) // f16 to f32
#define FCVTL2(n, d)  UNARY(0x4e217800, n, d)
#define FCVTN(n, d)   UNARY(0x0e216800, n, d) // f32 to f16
#define FCVTN2(n, d)  UNARY(0x4e216800, n, d)
#define SHLL(n, d)    UNARY(0x2e613800, n, d) // 16 bits to the top of 32
#define SHLL2(n, d)   UNARY(0x6e613800, n, d)
#define SXTL_B(n, d)  UNARY(0x0f08a400, n, d) // 8 bits to 16, with the sign
#define SXTL_H(n, d)  UNARY(0x0f10a400, n, d) // 16 bits to 32, with the sign
#define SXTL2_H(n, d) UNARY(0x4f10a400, n, d)

// Each LOAD_ macro puts the eight values at a pointer into V16 and V17, as f32, and moves the pointer past them.

#define LOAD_F32(at) VLD1.P 32(at), [V16.S4, V17.S4]

#define LOAD_F16(at) \
	VLD1.P 16(at), [V17.H8]; \
	FCVTL(17, 16); \
	FCVTL2(17, 17)

#define LOAD_BF16(at) \
	VLD1.P 16(at), [V17.H8]; \
	SHLL(17, 16); \
	SHLL2(17, 17)

// FROM_SHORTS does so for eight 16-bit integers in V17.
#define FROM_SHORTS \
	SXTL_H(17, 16); \
	SXTL2_H(17, 17); \
	SCVTF(16, 16); \
	SCVTF(17, 17)

#define LOAD_BYTES(at) \
	VLD1.P 8(at), [V17.B8]; \
	VUXTL  V17.B8, V17.H8; \
	FROM_SHORTS

#define LOAD_SIGNED(at) \
	VLD1.P 8(at), [V17.B8]; \
	SXTL_B(17, 17); \
	FROM_SHORTS

// SPLAT puts a 32-bit constant into every lane. It spoils R0.
#define SPLAT(value, v) \
	MOVW $value, R0; \
	VDUP R0, v.S4

#define CLEAR4(a, b, c, d) \
	VMOVI $0, a.B16; \
	VMOVI $0, b.B16; \
	VMOVI $0, c.B16; \
	VMOVI $0, d.B16
