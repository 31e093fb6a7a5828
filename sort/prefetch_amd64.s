#include "textflag.h"

// func prefetch(data []byte, offsets []uint32)
TEXT ·prefetch(SB), NOSPLIT, $0-48
	MOVQ data_base+0(FP), AX
	MOVQ offsets_base+24(FP), BX
	MOVQ offsets_len+32(FP), CX
	LEAQ (BX)(CX*4), CX
	JMP  test

next:
	MOVL       (BX), DX
	PREFETCHT0 (AX)(DX*1)
	ADDQ       $4, BX

test:
	CMPQ BX, CX
	JNE  next
	RET
