#include "go_asm.h"
#include "textflag.h"

// PROBE sets the bytes of hits for the 32 places, from AX+at on, that have all three wanted bytes.
#define PROBE(at, hits) \
	VPOR     at(R8)(AX*1), Y3, hits \
	VPOR     at(R9)(AX*1), Y3, Y4   \
	VPOR     at(R10)(AX*1), Y3, Y5  \
	VPCMPEQB Y0, hits, hits         \
	VPCMPEQB Y1, Y4, Y4             \
	VPCMPEQB Y2, Y5, Y5             \
	VPAND    Y4, hits, hits         \
	VPAND    Y5, hits, hits

// func skipVectors(text *byte, places int, n *needle) int
TEXT ·skipVectors(SB), NOSPLIT, $0-32
	MOVQ         text+0(FP), SI
	MOVQ         places+8(FP), CX
	MOVQ         n+16(FP), DI
	MOVQ         (needle_offsets+0)(DI), R8
	MOVQ         (needle_offsets+8)(DI), R9
	MOVQ         (needle_offsets+16)(DI), R10
	ADDQ         SI, R8
	ADDQ         SI, R9
	ADDQ         SI, R10
	VPBROADCASTB (needle_wanted+0)(DI), Y0
	VPBROADCASTB (needle_wanted+1)(DI), Y1
	VPBROADCASTB (needle_wanted+2)(DI), Y2
	VPBROADCASTB needle_blur(DI), Y3
	SUBQ         $64, CX
	XORQ         AX, AX

next:
	PROBE(0, Y6)
	PROBE(32, Y7)
	VPOR      Y6, Y7, Y4
	VPMOVMSKB Y4, BX
	TESTL     BX, BX
	JNZ       found
	ADDQ      $64, AX
	CMPQ      AX, CX
	JLE       next
	JMP       done

found:
	VPMOVMSKB Y6, BX
	VPMOVMSKB Y7, DX
	SHLQ      $32, DX
	ORQ       DX, BX
	BSFQ      BX, BX
	ADDQ      BX, AX

done:
	VZEROUPPER
	MOVQ AX, ret+24(FP)
	RET
