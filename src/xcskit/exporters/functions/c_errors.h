#include <limits.h>
#include <math.h>
#include <setjmp.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    XK_OK,
    XK_NO_VALUE,  /* the function is undefined for this input */
    XK_UNSETTLED, /* formulas that fit the examples equally well disagree on this input */
    XK_TOO_LARGE, /* a number overflowed, or memory is exhausted */
    XK_BAD_INPUT  /* a bit string has another character than 0 and 1, or a double is not finite */
};

/* ---- Errors and memory. Both last for one call of an xk_ function, on one thread. ---- */

/* The header of an allocation. Its second member aligns the memory that follows it. */
typedef union Allocation {
    union Allocation *next;
    max_align_t alignment;
} Allocation;

static _Thread_local jmp_buf error_handler;
static _Thread_local int error_status;
static _Thread_local Allocation *allocations;

/* Make the running xk_ function return `status`. */
static inline _Noreturn void raise_error(int status) {
    error_status = status;
    longjmp(error_handler, 1);
}

/* Return `size` bytes, which finish_call frees. */
static inline void *allocate_memory(size_t size) {
    Allocation *allocation = malloc(sizeof(Allocation) + size);
    if (!allocation) raise_error(XK_TOO_LARGE);
    allocation->next = allocations;
    allocations = allocation;
    return allocation + 1;
}

/* Free every allocation, and return `status`. */
static inline int finish_call(int status) {
    while (allocations) {
        Allocation *next = allocations->next;
        free(allocations);
        allocations = next;
    }
    return status;
}
