// Each LOAD_ macro puts the eight values at an address into a register, as f32.

#define LOAD_F32(at, y) VMOVUPS at, y

#define LOAD_F16(at, y) VCVTPH2PS at, y

#define LOAD_BF16(at, y) \
	VPMOVZXWD at, y; \
	VPSLLD    $16, y, y

#define LOAD_BYTES(at, y) \
	VPMOVZXBD at, y; \
	VCVTDQ2PS y, y

#define LOAD_SIGNED(at, y) \
	VPMOVSXBD at, y; \
	VCVTDQ2PS y, y

// SPLAT puts a 32-bit constant into every lane of y, whose lower half is x. It spoils AX.
#define SPLAT(value, x, y) \
	MOVL         $value, AX; \
	VMOVD        AX, x; \
	VPBROADCASTD x, y

#define CLEAR4(a, b, c, d) \
	VXORPS a, a, a; \
	VXORPS b, b, b; \
	VXORPS c, c, c; \
	VXORPS d, d, d

// RETURN clears the upper halves, which would slow the SSE code that Go emits.
#define RETURN \
	VZEROUPPER; \
	RET
