/* The names are from the instruction set reference of NVIDIA's CUDA Binary Utilities. One that is
 * missing here costs a kernel its figure, and one in the wrong row may give it a wrong one. */
#include "cubin/opcodes.h"

#include "ptx/tokens.h"

static const struct {
    struct operation operation;
    const char *mnemonics;
} ROWS[] = {
    {{ACTION_COMPUTE, SPACE_NONE},
     "FFMA FMUL FADD FFMA2 FMUL2 FADD2 FMNMX FMNMX3 FSET FSETP FCHK FSWZADD ISETP PLOP3 I2FP F2FP "
     "F2IP HADD2 HMUL2 HFMA2 HMNMX2 HSET2 HSETP2 IDP VABSDIFF VABSDIFF4 VOTE VOTEU NOP UFFMA UFMUL "
     "UFADD UFMNMX UFSET UFSETP UISETP UPLOP3 UI2FP UF2FP"},
    {{ACTION_MOVE, SPACE_NONE},
     "MOV IMAD IMUL IADD IADD3 VIADD LEA LOP LOP3 SHF SHL SHR SEL FSEL PRMT SGXT BMSK IABS IMNMX "
     "VIMNMX VIMNMX3 VIADDMNMX I2I I2IP CS2R P2R R2P UMOV UIMAD UIADD3 UVIADD ULEA ULOP ULOP3 USHF "
     "USEL UFSEL UPRMT USGXT UBMSK UIABS UIMNMX UVIMNMX"},
    {{ACTION_COSTLY, SPACE_NONE},
     "MUFU F2F F2I I2F FRND POPC FLO BREV DADD DMUL DFMA DMNMX DSETP HMMA IMMA S2R S2UR R2UR SHFL "
     "REDUX CREDUX QSPC UF2F UF2I UI2F UFRND UPOPC UFLO UBREV"},
    {{ACTION_WAIT, SPACE_NONE},
     "BAR B2R BSSY BSYNC BREAK BMOV BPT WARPSYNC ENDCOLLECTIVE YIELD NANOSLEEP DEPBAR MEMBAR "
     "ERRBAR CGAERRBAR LDGDEPBAR CCTL MATCH LEPC TXQ"},
    {{ACTION_FETCH, SPACE_NONE}, "TEX TLD TLD4 TXD"},
    {{ACTION_LOAD, SPACE_CONSTANT}, "LDC ULDC LDCU"},
    {{ACTION_LOAD, SPACE_LOCAL}, "LDL"},
    {{ACTION_STORE, SPACE_LOCAL}, "STL"},
    {{ACTION_LOAD, SPACE_SHARED}, "LDS LDSM"},
    {{ACTION_STORE, SPACE_SHARED}, "STS"},
    {{ACTION_ATOMIC, SPACE_SHARED}, "ATOMS"},
    {{ACTION_LOAD, SPACE_GLOBAL}, "LDG"},
    {{ACTION_LOAD, SPACE_GLOBAL_TO_SHARED}, "LDGSTS"},
    {{ACTION_STORE, SPACE_GLOBAL}, "STG REDG"},
    {{ACTION_ATOMIC, SPACE_GLOBAL}, "ATOMG"},
    {{ACTION_LOAD, SPACE_GENERIC}, "LD"},
    {{ACTION_STORE, SPACE_GENERIC}, "ST RED"},
    {{ACTION_ATOMIC, SPACE_GENERIC}, "ATOM"},
    {{ACTION_LOAD, SPACE_SURFACE}, "SULD"},
    {{ACTION_STORE, SPACE_SURFACE}, "SUST SURED"},
    {{ACTION_JUMP, SPACE_NONE}, "BRA BRX BRXU"},
    {{ACTION_CALL, SPACE_NONE}, "CALL"},
    {{ACTION_RETURN, SPACE_NONE}, "RET"},
    {{ACTION_EXIT, SPACE_NONE}, "EXIT"},
};

struct operation opcodes_find(struct span opcode)
{
    struct span mnemonic = span_take_until(&opcode, '.');
    for (size_t i = 0; i < COUNT_OF(ROWS); i++)
        for (struct span rest = span_of(ROWS[i].mnemonics); rest.length;)
            if (span_compare(token_next_word(&rest), mnemonic) == 0)
                return ROWS[i].operation;
    return (struct operation){ACTION_UNKNOWN, SPACE_NONE};
}
