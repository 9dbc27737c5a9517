/* ---- Integers of many words, which need no compiler extension. They are passed by value. ---- */

/* The most bits in a numerator or a denominator. It is a multiple of 32, and at least 64. */
#ifndef XK_NUMBER_BITS
#define XK_NUMBER_BITS 1024
#endif
#define LIMB_BITS 32
#define MAX_LIMBS (XK_NUMBER_BITS / LIMB_BITS)
#define SPARE_LIMBS 3 /* for an intermediate value: a carry, or a scaled dividend */

typedef struct Integer {
    int sign;  /* -1, 0 or 1 */
    int count; /* of the limbs in use. The last is not 0, and all later ones are */
    uint32_t limbs[MAX_LIMBS + SPARE_LIMBS]; /* the magnitude, least significant first */
} Integer;

typedef struct IntegerDivision {
    Integer quotient;
    Integer remainder;
} IntegerDivision;

/* Restore the invariants of `count` and `sign`, after the high limbs may have become 0. */
static inline void trim_limbs(Integer *x) {
    while (x->count && !x->limbs[x->count - 1]) x->count--;
    if (!x->count) x->sign = 0;
}

static inline Integer make_signed_magnitude(int sign, uint64_t magnitude) {
    Integer x = {sign, 2, {(uint32_t)magnitude, (uint32_t)(magnitude >> LIMB_BITS)}};
    trim_limbs(&x);
    return x;
}

static inline Integer widen_integer(long long x) {
    return make_signed_magnitude(x < 0 ? -1 : 1, x < 0 ? 0 - (uint64_t)x : (uint64_t)x);
}

/* Return the 64 least significant bits of the magnitude. */
static inline uint64_t get_low_word(Integer x) {
    return (uint64_t)x.limbs[1] << LIMB_BITS | x.limbs[0];
}

static inline int get_bit_length(Integer x) {
    if (!x.count) return 0;
    int length = (x.count - 1) * LIMB_BITS;
    for (uint32_t limb = x.limbs[x.count - 1]; limb; limb >>= 1) length++;
    return length;
}

/* Return the magnitude's digit of weight 2^exponent. */
static inline int get_magnitude_digit(const Integer *x, long exponent) {
    long index = exponent / LIMB_BITS;
    return index < x->count && (x->limbs[index] >> (exponent % LIMB_BITS) & 1);
}

/* Return the sign of |x| - |y|. */
static inline int compare_magnitudes(const Integer *x, const Integer *y) {
    for (int i = (x->count > y->count ? x->count : y->count) - 1; i >= 0; i--) {
        if (x->limbs[i] != y->limbs[i]) return x->limbs[i] > y->limbs[i] ? 1 : -1;
    }
    return 0;
}

/* Return the sign of x - y. */
static inline int compare_integers(Integer x, Integer y) {
    if (x.sign != y.sign) return x.sign > y.sign ? 1 : -1;
    return x.sign * compare_magnitudes(&x, &y);
}

/* Add |y| to |x| if `sign` is 1, or subtract it if `sign` is -1. |x| must be at least |y|. */
static inline void accumulate_magnitude(Integer *x, const Integer *y, int sign) {
    int64_t carry = 0;
    x->count++;
    for (int i = 0; i < x->count; i++) {
        carry += x->limbs[i] + sign * (int64_t)y->limbs[i];
        x->limbs[i] = (uint32_t)carry;
        carry = (carry - x->limbs[i]) / ((int64_t)1 << LIMB_BITS);
    }
    trim_limbs(x);
}

static inline Integer check_magnitude(Integer x) {
    if (x.count > MAX_LIMBS) raise_error(XK_TOO_LARGE);
    return x;
}

static inline Integer negate_integer(Integer x) {
    x.sign = -x.sign;
    return x;
}

static inline Integer add_integers(Integer x, Integer y) {
    if (compare_magnitudes(&x, &y) < 0) return add_integers(y, x);
    accumulate_magnitude(&x, &y, x.sign == y.sign ? 1 : -1);
    return check_magnitude(x);
}

static inline Integer multiply_integers(Integer x, Integer y) {
    Integer product = {x.sign * y.sign, x.count + y.count, {0}};
    if (product.count > MAX_LIMBS + 1) raise_error(XK_TOO_LARGE);
    for (int i = 0; i < x.count; i++) {
        uint64_t carry = 0;
        for (int j = 0; j <= y.count; j++) {
            carry += (uint64_t)x.limbs[i] * y.limbs[j] + product.limbs[i + j];
            product.limbs[i + j] = (uint32_t)carry;
            carry >>= LIMB_BITS;
        }
    }
    trim_limbs(&product);
    return check_magnitude(product);
}

/* Multiply `x` by 2^shift, and round towards zero. The result may use the spare limbs but one. */
static inline Integer shift_integer(Integer x, int shift) {
    int bit_shift = (shift % LIMB_BITS + LIMB_BITS) % LIMB_BITS;
    int limb_shift = (shift - bit_shift) / LIMB_BITS;
    Integer result = {x.sign, 0, {0}};
    for (int i = 0; i <= x.count; i++) {
        if (i + limb_shift < 0) continue;
        uint64_t window = (uint64_t)x.limbs[i] << LIMB_BITS | (i ? x.limbs[i - 1] : 0);
        result.count = i + limb_shift + 1;
        result.limbs[i + limb_shift] = (uint32_t)(window >> (LIMB_BITS - bit_shift));
    }
    trim_limbs(&result);
    return result;
}

/* Divide as C does, with a quotient that is rounded towards zero. `y` must not be 0. */
static inline IntegerDivision divide_integers(Integer x, Integer y) {
    if (x.count <= 2 && y.count <= 2) {
        Integer quotient = make_signed_magnitude(x.sign * y.sign, get_low_word(x) / get_low_word(y));
        Integer remainder = make_signed_magnitude(x.sign, get_low_word(x) % get_low_word(y));
        return (IntegerDivision){quotient, remainder};
    }
    IntegerDivision result = {{x.sign * y.sign, x.count, {0}}, x};
    for (int shift = get_bit_length(x) - get_bit_length(y); shift >= 0; shift--) {
        Integer multiple = shift_integer(y, shift);
        if (compare_magnitudes(&result.remainder, &multiple) < 0) continue;
        accumulate_magnitude(&result.remainder, &multiple, -1);
        result.quotient.limbs[shift / LIMB_BITS] |= (uint32_t)1 << (shift % LIMB_BITS);
    }
    trim_limbs(&result.quotient);
    return result;
}

/* Divide as Python does, with a quotient that is rounded down. `y` must not be 0. */
static inline IntegerDivision floor_divide_integers(Integer x, Integer y) {
    IntegerDivision result = divide_integers(x, y);
    if (result.remainder.sign == -y.sign) {
        result.quotient = add_integers(result.quotient, widen_integer(-1));
        result.remainder = add_integers(result.remainder, y);
    }
    return result;
}

static inline Integer compute_gcd(Integer x, Integer y) {
    while (y.sign) {
        Integer remainder = divide_integers(x, y).remainder;
        x = y;
        y = remainder;
    }
    x.sign = abs(x.sign);
    return x;
}

/* Return the floor of the square root of `x`, which must not be negative. */
static inline Integer compute_isqrt(Integer x) {
    Integer root = widen_integer(0);
    for (int shift = (get_bit_length(x) - 1) / 2; shift >= 0; shift--) {
        Integer candidate = add_integers(root, shift_integer(widen_integer(1), shift));
        if (compare_integers(multiply_integers(candidate, candidate), x) <= 0) root = candidate;
    }
    return root;
}

/* Return the digit of weight 2^exponent, in two's complement. */
static inline int get_integer_digit(Integer x, long exponent) {
    if (x.sign >= 0) return get_magnitude_digit(&x, exponent);
    Integer complement = add_integers(x, widen_integer(1));
    return !get_magnitude_digit(&complement, exponent);
}

/* Return the double that is nearest to x / y. `y` must be positive. */
static inline double compute_ratio(Integer x, Integer y) {
    int shift = get_bit_length(y) + 62 - get_bit_length(x); /* for a quotient of 62 or 63 bits */
    Integer dividend = shift > 0 ? shift_integer(x, shift) : x;
    Integer divisor = shift > 0 ? y : shift_integer(y, -shift);
    IntegerDivision division = divide_integers(dividend, divisor);
    uint64_t mantissa = get_low_word(division.quotient) | (division.remainder.sign != 0);
    double ratio = x.sign * ldexp((double)mantissa, -shift);
    if (!isfinite(ratio)) raise_error(XK_TOO_LARGE);
    return ratio;
}
