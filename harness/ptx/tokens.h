/* The small pieces of PTX text: names and operand lists. */
#pragma once

#include "base/span.h"

/* Inline, and without isalnum: reading PTX is mostly this. */
static inline bool token_is_name_byte(char byte)
{
    return (byte >= 'a' && byte <= 'z') || (byte >= 'A' && byte <= 'Z') ||
           (byte >= '0' && byte <= '9') || byte == '_' || byte == '$' || byte == '%';
}

/* Removes and returns the next identifier or register, passing over numbers, strings and
 * .suffixes. Empty when there is none. */
struct span token_next_name(struct span *text);

/* The same, but with the suffix that picks an element, as in `v.x` and `%tid.x`. */
struct span token_next_register(struct span *text);

/* Removes and returns the next word: what stands before white space or a comma. */
struct span token_next_word(struct span *text);

/* Removes and returns the next operand. Commas inside brackets of any kind do not separate. */
struct span token_next_operand(struct span *operands);

/* What is inside `{...}`, `[...]` or `(...)`; anything else comes back as it is. */
struct span token_unwrap(struct span operand);

/* Whether `.part` is one of an opcode's dotted parts. */
bool token_has_part(struct span opcode, const char *part);

/* An opcode's last part, which is the type of what it reads. */
struct span token_last_part(struct span opcode);

/* Of a type such as "pred", "u32", "bf16" or "f16x2". 0 for any other word. */
int token_type_bits(struct span type);

/* Whether the opcode's first part is `mnemonic`. */
bool token_is_mnemonic(struct span opcode, const char *mnemonic);

/* The same for a list that ends with NULL. */
bool token_is_any_mnemonic(struct span opcode, const char *const *mnemonics);

bool token_is_literal(struct span operand);

/* NaN unless it is a float's or a double's bits, as compilers write them. */
double token_float_value(struct span operand);
