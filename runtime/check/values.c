/* Draws, compares and prints values of any type. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "fg_check.h"

static uint64_t position;

void fg_check_seed(uint64_t seed)
{
    position = seed;
}

void fg_check_leap(uint64_t distance)
{
    position += distance << 32;
}

/* SplitMix64. */
uint64_t fg_check_bits(void)
{
    uint64_t bits = position += 0x9e3779b97f4a7c15U;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebU;
    return bits ^ (bits >> 31);
}

double fg_check_uniform(double low, double high)
{
    return low + ((high - low) * ldexp((double)(fg_check_bits() >> 11), -53));
}

int64_t fg_check_integer(int64_t low, int64_t high)
{
    const uint64_t span = (uint64_t)high - (uint64_t)low + 1;
    return (int64_t)((uint64_t)low + (span ? fg_check_bits() % span : fg_check_bits()));
}

/* Some values repeat, because ties are where operators go wrong. */
double fg_check_any_float(void)
{
    if (fg_check_bits() % 8 == 0)
        return 1;
    const double magnitude = fg_check_uniform(0.25, 4);
    return fg_check_bits() % 2 ? magnitude : -magnitude;
}

int64_t fg_check_any_integer(bool is_signed)
{
    const int64_t magnitude = fg_check_integer(1, fg_check_bits() % 2 ? 4 : 100);
    return is_signed && fg_check_bits() % 2 ? -magnitude : magnitude;
}

typedef union {
    int8_t i8;
    int16_t i16;
    int32_t i32;
    int64_t i64;
    float f32;
    double f64;
    fg_f16 f16;
    fg_bf16 bf16;
} scalar;

static scalar load(const fg_check_type *type, const void *value)
{
    scalar loaded = {.i64 = 0};
    memcpy(&loaded, value, type->size);
    return loaded;
}

static double as_float(const fg_check_type *type, const void *value)
{
    const scalar loaded = load(type, value);
    if (type->kind == FG_CHECK_FLOAT)
        return type->size == sizeof(float) ? loaded.f32 : loaded.f64;
    return type->kind == FG_CHECK_F16 ? fg_f16_to_float(loaded.f16) : fg_bf16_to_float(loaded.bf16);
}

static int64_t as_integer(const fg_check_type *type, const void *value)
{
    const scalar loaded = load(type, value);
    const bool is_signed = type->kind == FG_CHECK_SIGNED;
    switch (type->size) {
    case 1:
        return is_signed ? (int64_t)loaded.i8 : (int64_t)(uint8_t)loaded.i8;
    case 2:
        return is_signed ? (int64_t)loaded.i16 : (int64_t)(uint16_t)loaded.i16;
    case 4:
        return is_signed ? (int64_t)loaded.i32 : (int64_t)(uint32_t)loaded.i32;
    default:
        return loaded.i64;
    }
}

static const void *member(const void *value, const fg_check_field *field, size_t k)
{
    return (const char *)value + field->offset + (k * field->type->size);
}

static fg_check_distance compare_floats(double left, double right, int digits, double scale)
{
    if (isnan(left) && isnan(right))
        return FG_CHECK_SAME;
    if (left == right)
        return !signbit(left) == !signbit(right) ? FG_CHECK_SAME : FG_CHECK_ROUNDED;
    if (!isfinite(left) || !isfinite(right))
        return FG_CHECK_DOUBTFUL;
    const double gap = fabs(left - right);
    const double own = fmax(fabs(left), fabs(right));
    const double step = ldexp(1, 1 - digits);
    if (gap <= sqrt(step) * own || gap <= (digits < 24 ? 4 : 64) * step * scale)
        return FG_CHECK_ROUNDED;
    return gap <= own / 8 || digits < 24 ? FG_CHECK_DOUBTFUL : FG_CHECK_DIFFERENT;
}

/* NOLINTBEGIN(misc-no-recursion): types nest, to a limit. */

fg_check_distance fg_check_compare(const fg_check_type *type, const void *left, const void *right,
                                   double scale)
{
    if (type->digits)
        return compare_floats(as_float(type, left), as_float(type, right), type->digits, scale);
    if (type->kind != FG_CHECK_STRUCT)
        return memcmp(left, right, type->size) == 0 ? FG_CHECK_SAME : FG_CHECK_DIFFERENT;
    fg_check_distance worst = FG_CHECK_SAME;
    for (const fg_check_field *field = type->fields; field && field->name; field++) {
        for (size_t k = 0; k < field->count; k++) {
            const fg_check_distance found = fg_check_compare(field->type, member(left, field, k),
                                                             member(right, field, k), scale);
            worst = found > worst ? found : worst;
        }
    }
    return worst;
}

double fg_check_scale(const fg_check_type *type, const void *value)
{
    if (type->digits)
        return isfinite(as_float(type, value)) ? fabs(as_float(type, value)) : 0;
    double largest = 0;
    for (const fg_check_field *field = type->fields; field && field->name; field++)
        for (size_t k = 0; k < field->count; k++)
            largest = fmax(largest, fg_check_scale(field->type, member(value, field, k)));
    return largest;
}

void fg_check_mark_zeros(const fg_check_type *type, const void *value, void *marked)
{
    if (type->kind != FG_CHECK_STRUCT)
        *(char *)marked = (char)(load(type, value).i64 == 0);
    for (const fg_check_field *field = type->fields; field && field->name; field++)
        for (size_t k = 0; k < field->count; k++)
            fg_check_mark_zeros(field->type, member(value, field, k),
                                (void *)member(marked, field, k));
}

bool fg_check_find_mark(const fg_check_type *type, const void *marked, const void *value,
                        char *path, size_t room)
{
    if (type->kind != FG_CHECK_STRUCT)
        return *(const char *)marked && memcmp(marked, value, type->size) == 0;
    const size_t end = strlen(path);
    for (const fg_check_field *field = type->fields; field && field->name; field++) {
        for (size_t k = 0; k < field->count; k++) {
            if (field->count > 1)
                (void)snprintf(path + end, room - end, ".%s[%zu]", field->name, k);
            else
                (void)snprintf(path + end, room - end, ".%s", field->name);
            if (fg_check_find_mark(field->type, member(marked, field, k), member(value, field, k),
                                   path, room))
                return true;
        }
    }
    return false;
}

static void print(const fg_check_type *type, const void *value);

static void print_field(const fg_check_field *field, const void *value)
{
    printf(".%s = %s", field->name, field->count > 1 ? "{" : "");
    for (size_t k = 0; k < field->count; k++) {
        printf("%s", k ? ", " : "");
        print(field->type, member(value, field, k));
    }
    printf("%s%s", field->count > 1 ? "}" : "", field[1].name ? ", " : "");
}

static void print(const fg_check_type *type, const void *value)
{
    if (type->digits) {
        printf("%.*g", type->digits > 24 ? 17 : 9, as_float(type, value));
    } else if (type->kind == FG_CHECK_SIGNED) {
        printf("%" PRId64, as_integer(type, value));
    } else if (type->kind == FG_CHECK_UNSIGNED) {
        printf("%" PRIu64, (uint64_t)as_integer(type, value));
    } else {
        printf("{");
        for (const fg_check_field *field = type->fields; field && field->name; field++)
            print_field(field, value);
        printf("}");
    }
}

/* NOLINTEND(misc-no-recursion) */

void fg_check_note(const char *label, const fg_check_type *type, const void *value)
{
    printf(FG_CHECK_EVENT "note %s = ", label);
    print(type, value);
    printf("\n");
}
