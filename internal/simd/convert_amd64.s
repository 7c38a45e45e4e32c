#include "textflag.h"
#include "avx2_amd64.h"

#define TO         DI
#define FROM       SI
#define LEFT       CX
#define SCALES     R8
#define BIASES     R9
#define GROUP_LEFT DX

#define ARGUMENTS \
	MOVQ values_base+0(FP), TO; \
	MOVQ values_len+8(FP), LEFT

#define WIDEN_OCTET(LOAD, bytes, index) \
	LOAD((index*bytes)(FROM), Y0); \
	VMOVUPS Y0, (index*32)(TO)

// CONVERT_BLOCK converts four octets, each of so many bytes, and counts them off.
#define CONVERT_BLOCK(OCTET, LOAD, bytes, left) \
	OCTET(LOAD, bytes, 0); \
	OCTET(LOAD, bytes, 1); \
	OCTET(LOAD, bytes, 2); \
	OCTET(LOAD, bytes, 3); \
	ADDQ $(4*bytes), FROM; \
	ADDQ $(4*32), TO; \
	SUBQ $32, left

#define WIDEN(LOAD, bytes) \
	ARGUMENTS; \
	MOVQ stored_base+24(FP), FROM; \
	JMP  next; \
block: \
	CONVERT_BLOCK(WIDEN_OCTET, LOAD, bytes, LEFT); \
next: \
	CMPQ LEFT, $32; \
	JGE  block; \
octet: \
	SUBQ $8, LEFT; \
	JL   done; \
	WIDEN_OCTET(LOAD, bytes, 0); \
	ADDQ $bytes, FROM; \
	ADDQ $32, TO; \
	JMP  octet; \
done: \
	RETURN

#define DECODE_OCTET(LOAD, bytes, index) \
	LOAD((index*bytes)(FROM), Y0); \
	VFMADD213PS Y2, Y1, Y0; \
	VMOVUPS     Y0, (index*32)(TO)

#define DECODE(LOAD, bytes) \
	ARGUMENTS; \
	MOVQ codes_base+24(FP), FROM; \
	MOVQ scales_base+48(FP), SCALES; \
	MOVQ biases_base+72(FP), BIASES; \
group: \
	VBROADCASTSS (SCALES), Y1; \
	VBROADCASTSS (BIASES), Y2; \
	MOVQ         group+96(FP), GROUP_LEFT; \
block: \
	CONVERT_BLOCK(DECODE_OCTET, LOAD, bytes, GROUP_LEFT); \
	JNZ  block; \
	ADDQ $4, SCALES; \
	ADDQ $4, BIASES; \
	SUBQ group+96(FP), LEFT; \
	JNZ  group; \
	RETURN

// LOAD_NIBBLES gives every lane all eight codes. Y14 shifts the lane's own down, and Y15 masks it.
#define LOAD_NIBBLES(at, y) \
	VPBROADCASTD at, y; \
	VPSRLVD      Y14, y, y; \
	VPAND        Y15, y, y; \
	VCVTDQ2PS    y, y

TEXT ·widenF32AVX2(SB), NOSPLIT, $0-48
	WIDEN(LOAD_F32, 32)

TEXT ·widenF16AVX2(SB), NOSPLIT, $0-48
	WIDEN(LOAD_F16, 16)

TEXT ·widenBF16AVX2(SB), NOSPLIT, $0-48
	WIDEN(LOAD_BF16, 16)

TEXT ·decodeBytesAVX2(SB), NOSPLIT, $0-104
	DECODE(LOAD_BYTES, 8)

TEXT ·decodeSignedAVX2(SB), NOSPLIT, $0-104
	DECODE(LOAD_SIGNED, 8)

TEXT ·decodeNibblesAVX2(SB), NOSPLIT, $0-104
	MOVQ      $0x1c1814100c080400, AX // the bytes 0, 4, … 28
	VMOVQ     AX, X14
	VPMOVZXBD X14, Y14
	SPLAT(0xf, X15, Y15)
	DECODE(LOAD_NIBBLES, 4)

#define TO_NEAREST $0

TEXT ·narrowAVX2(SB), NOSPLIT, $0-48
	MOVQ halves_base+0(FP), TO
	MOVQ values_base+24(FP), FROM
	MOVQ values_len+32(FP), LEFT

octet:
	VMOVUPS   (FROM), Y0
	VCVTPS2PH TO_NEAREST, Y0, (TO)
	ADDQ      $32, FROM
	ADDQ      $16, TO
	SUBQ      $8, LEFT
	JNZ       octet
	RETURN

TEXT ·prefetchAVX2(SB), NOSPLIT, $0-24
	MOVQ data_base+0(FP), FROM
	MOVQ data_len+8(FP), LEFT

line:
	PREFETCHT1 (FROM)
	ADDQ       $64, FROM
	SUBQ       $64, LEFT
	JG         line
	RET
