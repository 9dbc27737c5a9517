/* ---- Values ---- */

/* A number, a bit string or a list. The fields of the other types are 0, 1 or NULL. */
typedef struct Value {
    Integer numerator;
    Integer denominator; /* positive, and coprime to the numerator */
    long length;         /* of a bit string or a list; 0 for a number, and -1 if undefined */
    char *bits;          /* the characters '0' and '1', with no terminator */
    struct Value *items;
} Value;

static inline Value make_sequence(long length, char *bits, Value *items) {
    return (Value){widen_integer(0), widen_integer(1), length, bits, items};
}

#define UNDEFINED make_sequence(-1, NULL, NULL)

static inline bool is_defined(Value value) { return value.length >= 0; }

/* Return whether `x` is a number other than 0. An undefined value is false. */
static inline bool is_true(Value x) { return x.numerator.sign != 0; }

/* ---- Numbers ---- */

static inline Value make_number(Integer x) {
    return (Value){x, widen_integer(1), 0, NULL, NULL};
}

static inline Value make_integer(long long x) { return make_number(widen_integer(x)); }

static inline bool is_integer(Value x) {
    return x.denominator.count == 1 && x.denominator.limbs[0] == 1;
}

static inline bool are_equal_numbers(Value x, Value y) {
    return compare_integers(x.numerator, y.numerator) == 0
        && compare_integers(x.denominator, y.denominator) == 0;
}

/* Return the integer `x` for use as an index or a length. Its magnitude is clipped to LONG_MAX. */
static inline long to_index(Value x) {
    uint64_t magnitude = get_low_word(x.numerator);
    bool is_clipped = x.numerator.count > 2 || magnitude > LONG_MAX;
    return x.numerator.sign * (is_clipped ? LONG_MAX : (long)magnitude);
}

/* Reduce a fraction to lowest terms. It is undefined if `denominator` is 0. */
static inline Value make_fraction(Integer numerator, Integer denominator) {
    if (!denominator.sign) return UNDEFINED;
    Integer divisor = compute_gcd(numerator, denominator);
    divisor.sign = denominator.sign;
    Value fraction = make_number(divide_integers(numerator, divisor).quotient);
    fraction.denominator = divide_integers(denominator, divisor).quotient;
    return fraction;
}

/* Parse digits with an optional minus sign, decimal separator and exponent. */
static inline Value parse_decimal(const char *text) {
    bool is_negative = *text == '-';
    bool is_after_separator = false;
    Integer ten = widen_integer(10);
    Integer numerator = widen_integer(0);
    Integer denominator = widen_integer(1);
    int exponent = 0;
    for (text += is_negative; *text && *text != 'e'; text++) {
        if (*text < '0' || *text > '9') {
            is_after_separator = true; /* which character it is depends on the locale */
            continue;
        }
        numerator = add_integers(multiply_integers(numerator, ten), widen_integer(*text - '0'));
        if (is_after_separator) exponent--;
    }
    if (*text == 'e') exponent += atoi(text + 1);
    for (; exponent > 0; exponent--) numerator = multiply_integers(numerator, ten);
    for (; exponent < 0; exponent++) denominator = multiply_integers(denominator, ten);
    return make_fraction(is_negative ? negate_integer(numerator) : numerator, denominator);
}

/* Read a double as the shortest decimal that rounds to it. 17 digits are always enough. */
static inline Value make_real(double x) {
    char text[40];
    if (!isfinite(x)) raise_error(XK_BAD_INPUT);
    for (int precision = 0; precision < 17; precision++) {
        snprintf(text, sizeof text, "%.*e", precision, x);
        if (strtod(text, NULL) == x) break;
    }
    return parse_decimal(text);
}

/* Return whether the integer `x` is in [0, maximum]. */
static inline bool is_in_range(Value x, long maximum) {
    return to_index(x) >= 0 && to_index(x) <= maximum;
}

/* Exact at powers of two. Elsewhere it has 24 fractional bits, and its floor is exact. */
static inline Value compute_log2(Value x) {
    if (x.numerator.sign <= 0) return UNDEFINED;
    /* Write x as 2^exponent * numerator / denominator, with that ratio in [1, 2). */
    long long exponent = get_bit_length(x.numerator) - get_bit_length(x.denominator);
    Integer numerator = shift_integer(x.numerator, exponent < 0 ? -exponent : 0);
    Integer denominator = shift_integer(x.denominator, exponent > 0 ? exponent : 0);
    int order = compare_integers(numerator, denominator);
    if (order == 0) return make_integer(exponent);
    if (order < 0) {
        exponent--;
        numerator = shift_integer(numerator, 1);
    }
    long long scale = 1LL << 24;
    long long fraction_bits = log2(compute_ratio(numerator, denominator)) * scale;
    if (fraction_bits >= scale) fraction_bits = scale - 1;
    Integer scaled_logarithm = widen_integer(exponent * scale + (fraction_bits | 1));
    return make_fraction(scaled_logarithm, widen_integer(scale));
}

/* ---- Bit strings. An index counts from the first bit, and an exponent from the last. ---- */

static inline Value allocate_bit_string(long length) {
    return make_sequence(length, memset(allocate_memory(length + 1), 0, length + 1), NULL);
}

/* Return a bit string whose digit of weight 2^i is `digit`, an expression in i. */
#define RETURN_BITS(digit_count, digit) do { \
    Value result = allocate_bit_string(digit_count); \
    for (long i = 0; i < result.length; i++) { \
        result.bits[result.length - 1 - i] = (digit) ? '1' : '0'; \
    } \
    return result; \
} while (0)

/* Return a view of the C string `text`. */
static inline Value make_bit_string(const char *text) {
    if (text[strspn(text, "01")]) raise_error(XK_BAD_INPUT);
    return make_sequence((long)strlen(text), (char *)text, NULL);
}

/* Return the digit of weight 2^exponent, or 0 if the string has none. */
static inline int read_digit(const char *bits, long length, long exponent) {
    return exponent >= 0 && exponent < length && bits[length - 1 - exponent] == '1';
}

/* A macro, so that a loop over the digits does not copy the Value `s` for each. */
#define get_digit(s, exponent) read_digit((s).bits, (s).length, exponent)

static inline long get_max_length(Value s, Value t) {
    return s.length > t.length ? s.length : t.length;
}

static inline Integer to_unsigned(Value s) {
    Integer value = widen_integer(0);
    for (long index = 0; index < s.length; index++) {
        value = add_integers(add_integers(value, value), widen_integer(s.bits[index] == '1'));
    }
    return value;
}

/* Return a view of the `length` bits from index `start`. */
static inline Value get_substring(Value s, long start, long length) {
    s.bits += start;
    s.length = length;
    return s;
}

static inline Value strip_leading_zeros(Value s) {
    while (s.length > 1 && s.bits[0] == '0') s = get_substring(s, 1, s.length - 1);
    return s;
}

/* Return a copy of `s` that is zero-extended or truncated to `length` bits. */
static inline Value resize_word(Value s, long length) { RETURN_BITS(length, get_digit(s, i)); }

/* Return the sign of s - t, as unsigned integers. */
static inline int compare_words(Value s, Value t) {
    for (long exponent = get_max_length(s, t) - 1; exponent >= 0; exponent--) {
        int difference = get_digit(s, exponent) - get_digit(t, exponent);
        if (difference) return difference;
    }
    return 0;
}

/* Add or subtract t * 2^shift, overwriting the bits of `s`. This is a ripple-carry adder. */
static inline void accumulate_word(Value s, Value t, long shift, bool is_subtraction) {
    int carry = is_subtraction;
    for (long i = 0; i < s.length; i++) {
        carry += get_digit(s, i) + (get_digit(t, i - shift) ^ is_subtraction);
        s.bits[s.length - 1 - i] = '0' + (carry & 1);
        carry >>= 1;
    }
}

static inline Value add_words(Value s, Value t, long length) {
    Value sum = resize_word(s, length);
    accumulate_word(sum, t, 0, false);
    return sum;
}

static inline Value subtract_words(Value s, Value t, long length) {
    Value difference = resize_word(s, length);
    accumulate_word(difference, t, 0, true);
    return difference;
}

static inline Value multiply_words(Value s, Value t) {
    Value product = resize_word(make_bit_string(""), get_max_length(s, t));
    for (long i = 0; i < t.length; i++) {
        if (get_digit(t, i)) accumulate_word(product, s, i, false);
    }
    return product;
}

typedef struct Division {
    Value quotient;
    Value remainder;
} Division;

/* Unsigned long division. If `t` is 0, the quotient is all ones and the remainder is `s`. */
static inline Division divide_words(Value s, Value t) {
    long length = get_max_length(s, t);
    Division result = {allocate_bit_string(length), resize_word(s, length)};
    for (long index = 0; index < length; index++) {
        Value prefix = get_substring(result.remainder, 0, index + 1);
        bool can_subtract = compare_words(prefix, t) >= 0;
        if (can_subtract) accumulate_word(prefix, t, 0, true);
        result.quotient.bits[index] = can_subtract ? '1' : '0';
    }
    return result;
}

/* ---- Lists and loops ---- */

/* Return an empty list that can hold `capacity` items. */
static inline Value allocate_list(long capacity) {
    if ((size_t)capacity >= SIZE_MAX / sizeof(Value)) raise_error(XK_TOO_LARGE);
    return make_sequence(0, NULL, allocate_memory(capacity * sizeof(Value)));
}

static inline Value make_real_list(const double *values, long count) {
    Value list = allocate_list(count);
    for (long i = 0; i < count; i++) list.items[list.length++] = make_real(values[i]);
    return list;
}

/* Return the bits of `s` as a list of Booleans, or of strings of one bit. */
static inline Value split_bits(Value s, bool as_booleans) {
    if (!is_defined(s)) return UNDEFINED;
    Value list = allocate_list(s.length);
    for (long index = 0; index < s.length; index++) {
        Value bit = as_booleans ? make_integer(s.bits[index] == '1') : get_substring(s, index, 1);
        list.items[list.length++] = bit;
    }
    return list;
}

/* Concatenate a list of Booleans or of bit strings. */
static inline Value join_bits(Value list) {
    if (!is_defined(list)) return UNDEFINED;
    long length = 0;
    for (long i = 0; i < list.length; i++) length += list.items[i].bits ? list.items[i].length : 1;
    Value result = allocate_bit_string(length);
    long offset = 0;
    for (long i = 0; i < list.length; i++) {
        Value item = list.items[i];
        if (!item.bits) item = make_bit_string(is_true(item) ? "1" : "0");
        memcpy(result.bits + offset, item.bits, item.length);
        offset += item.length;
    }
    return result;
}

static inline Value run_map(Value (*step)(Value), Value list) {
    if (!is_defined(list)) return UNDEFINED;
    Value results = allocate_list(list.length);
    for (long i = 0; i < list.length; i++) {
        Value result = step(list.items[i]);
        if (!is_defined(result)) return UNDEFINED;
        results.items[results.length++] = result;
    }
    return results;
}

static inline Value run_scan(Value (*step)(Value, Value), Value state, Value list) {
    if (!is_defined(state) || !is_defined(list)) return UNDEFINED;
    Value states = allocate_list(list.length);
    for (long i = 0; i < list.length; i++) {
        state = step(state, list.items[i]);
        if (!is_defined(state)) return UNDEFINED;
        states.items[states.length++] = state;
    }
    return states;
}

static inline Value run_fold(Value (*step)(Value, Value), Value state, Value list) {
    if (!is_defined(list)) return UNDEFINED;
    for (long i = 0; i < list.length; i++) state = step(state, list.items[i]);
    return state;
}

/* ---- Results ---- */

/* Raise XK_UNSETTLED if `value` is defined, and an alternative formula's result differs. */
static inline void require_agreement(Value value, Value alternative) {
    if (!is_defined(value)) return;
    bool is_equal = are_equal_numbers(value, alternative)
        && value.length == alternative.length
        && (!value.bits || compare_words(value, alternative) == 0);
    if (!is_equal) raise_error(XK_UNSETTLED);
}

static inline void write_bit_string(Value s, char **out) {
    *out = calloc(s.length + 1, 1);
    if (!*out) raise_error(XK_TOO_LARGE);
    memcpy(*out, s.bits, s.length);
}

static inline void write_integer(Value x, long long *out) {
    bool is_negative = x.numerator.sign < 0;
    uint64_t complement = get_low_word(x.numerator) - is_negative; /* -1 - x, if x is negative */
    if (x.numerator.count > 2 || complement > LLONG_MAX) raise_error(XK_TOO_LARGE);
    *out = is_negative ? -1 - (long long)complement : (long long)complement;
}

static inline void write_real(Value x, double *out) {
    *out = compute_ratio(x.numerator, x.denominator);
}

static inline void write_boolean(Value p, bool *out) { *out = is_true(p); }
