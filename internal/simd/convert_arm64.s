#include "textflag.h"
#include "neon_arm64.h"

#define TO         R1
#define FROM       R2
#define LEFT       R3
#define SCALES     R4
#define BIASES     R5
#define GROUP      R6
#define GROUP_LEFT R7

#define ARGUMENTS \
	MOVD values_base+0(FP), TO; \
	MOVD values_len+8(FP), LEFT

#define WIDEN(LOAD) \
	ARGUMENTS; \
	MOVD stored_base+24(FP), FROM; \
octet: \
	LOAD(FROM); \
	VST1.P [V16.S4, V17.S4], 32(TO); \
	SUBS   $8, LEFT; \
	BNE    octet; \
	RET

#define DECODE(LOAD) \
	ARGUMENTS; \
	MOVD codes_base+24(FP), FROM; \
	MOVD scales_base+48(FP), SCALES; \
	MOVD biases_base+72(FP), BIASES; \
	MOVD group+96(FP), GROUP; \
group: \
	VLD1R.P 4(SCALES), [V2.S4]; \
	VLD1R.P 4(BIASES), [V3.S4]; \
	MOVD    GROUP, GROUP_LEFT; \
octet: \
	LOAD(FROM); \
	VMOV   V3.B16, V0.B16; \
	VMOV   V3.B16, V1.B16; \
	VFMLA  V2.S4, V16.S4, V0.S4; \
	VFMLA  V2.S4, V17.S4, V1.S4; \
	VST1.P [V0.S4, V1.S4], 32(TO); \
	SUBS   $8, GROUP_LEFT; \
	BNE    octet; \
	SUBS   GROUP, LEFT; \
	BNE    group; \
	RET

// LOAD_NIBBLES interleaves the low and the high halves of four bytes. V31 masks the low ones.
#define LOAD_NIBBLES(at) \
	FMOVS.P 4(at), F16; \
	VUSHR   $4, V16.B8, V17.B8; \
	VAND    V31.B8, V16.B8, V16.B8; \
	VZIP1   V17.B8, V16.B8, V17.B8; \
	VUXTL   V17.B8, V17.H8; \
	FROM_SHORTS

TEXT ·widenF32NEON(SB), NOSPLIT, $0-48
	WIDEN(LOAD_F32)

TEXT ·widenF16NEON(SB), NOSPLIT, $0-48
	WIDEN(LOAD_F16)

TEXT ·widenBF16NEON(SB), NOSPLIT, $0-48
	WIDEN(LOAD_BF16)

TEXT ·decodeBytesNEON(SB), NOSPLIT, $0-104
	DECODE(LOAD_BYTES)

TEXT ·decodeSignedNEON(SB), NOSPLIT, $0-104
	DECODE(LOAD_SIGNED)

TEXT ·decodeNibblesNEON(SB), NOSPLIT, $0-104
	VMOVI $0xf, V31.B16
	DECODE(LOAD_NIBBLES)

TEXT ·narrowNEON(SB), NOSPLIT, $0-48
	MOVD halves_base+0(FP), TO
	MOVD values_base+24(FP), FROM
	MOVD values_len+32(FP), LEFT

octet:
	LOAD_F32(FROM)
	FCVTN(16, 0)
	FCVTN2(17, 0)
	VST1.P [V0.H8], 16(TO)
	SUBS   $8, LEFT
	BNE    octet
	RET

TEXT ·prefetchNEON(SB), NOSPLIT, $0-24
	MOVD data_base+0(FP), FROM
	MOVD data_len+8(FP), LEFT

line:
	PRFM (FROM), PLDL2KEEP
	ADD  $64, FROM
	SUBS $64, LEFT
	BGT  line
	RET
