#include "ptx/tokens.h"

#include <ctype.h>
#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

struct span token_next_name(struct span *text)
{
    while (text->length) {
        char first = text->at[0];
        if (first == '"') {
            *text = span_skip(*text, 1);
            span_take_until(text, '"');
            continue;
        }
        struct span word = {text->at, 1};
        if (first == '.' || token_is_name_byte(first))
            while (word.length < text->length && token_is_name_byte(text->at[word.length]))
                word.length++;
        *text = span_skip(*text, word.length);
        if (token_is_name_byte(first) && !isdigit((unsigned char)first))
            return word;
    }
    return *text;
}

struct span token_next_register(struct span *text)
{
    struct span name = token_next_name(text);
    if (span_starts(*text, "."))
        do
            *text = span_skip(*text, 1);
        while (text->length && token_is_name_byte(text->at[0]));
    return span_between(name.at, text->at);
}

static bool separates_words(char byte)
{
    return isspace((unsigned char)byte) || byte == ',';
}

struct span token_next_word(struct span *text)
{
    while (text->length && separates_words(text->at[0]))
        *text = span_skip(*text, 1);
    struct span word = {text->at, 0};
    while (word.length < text->length && !separates_words(text->at[word.length]))
        word.length++;
    *text = span_skip(*text, word.length);
    return word;
}

struct span token_next_operand(struct span *operands)
{
    struct span operand = {operands->at, 0};
    for (long depth = 0; operand.length < operands->length; operand.length++) {
        char byte = operands->at[operand.length];
        if (byte == ',' && depth <= 0)
            break;
        depth += byte == '{' || byte == '[' || byte == '(';
        depth -= byte == '}' || byte == ']' || byte == ')';
    }
    *operands = span_trim(span_skip(*operands, operand.length + 1));
    return span_trim(operand);
}

struct span token_unwrap(struct span operand)
{
    bool wrapped =
        span_starts(operand, "{") || span_starts(operand, "[") || span_starts(operand, "(");
    if (!wrapped || operand.length < 2)
        return operand;
    return span_trim((struct span){operand.at + 1, operand.length - 2});
}

bool token_has_part(struct span opcode, const char *part)
{
    while (opcode.length) {
        struct span each = span_take_until(&opcode, '.');
        if (span_is(span_take_until(&each, ':'), part))
            return true;
    }
    return false;
}

struct span token_last_part(struct span opcode)
{
    while (span_find(opcode, "."))
        span_take_until(&opcode, '.');
    return opcode;
}

int token_type_bits(struct span type)
{
    if (span_is(type, "pred"))
        return 1;
    size_t letters = span_starts(type, "bf") || span_starts(type, "tf") ? 2 : 1;
    int bits = span_starts(type, "v") ? 0 : (int)span_integer(span_skip(type, letters));
    return span_ends(type, "x2") ? 2 * bits : bits;
}

bool token_is_mnemonic(struct span opcode, const char *mnemonic)
{
    return span_is(span_take_until(&opcode, '.'), mnemonic);
}

bool token_is_any_mnemonic(struct span opcode, const char *const *mnemonics)
{
    for (; *mnemonics; mnemonics++)
        if (token_is_mnemonic(opcode, *mnemonics))
            return true;
    return false;
}

bool token_is_literal(struct span operand)
{
    return token_next_name(&operand).length == 0;
}

double token_float_value(struct span operand)
{
    char digits[17] = "";
    if (span_starts(operand, "0f") && operand.length == 10) {
        uint32_t bits = (uint32_t)strtoul(memcpy(digits, operand.at + 2, 8), NULL, 16);
        float value;
        memcpy(&value, &bits, sizeof value);
        return value;
    }
    double value = NAN;
    if (span_starts(operand, "0d") && operand.length == 18) {
        uint64_t bits = strtoull(memcpy(digits, operand.at + 2, 16), NULL, 16);
        memcpy(&value, &bits, sizeof value);
    }
    return value;
}
