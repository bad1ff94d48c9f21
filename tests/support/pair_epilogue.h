/* An epilogue for a product_pair, and a host loop that checks it. */
#pragma once
#include "product_pair.h"

typedef enum placement {
    IN_PLACE,
    APART,       /* D lies as C does */
    OTHER_STEPS, /* its leading dimension and stride differ */
    SHIFTED,     /* only its alignment does */
    PLACEMENTS
} placement;

typedef struct pair_epilogue {
    rungs_epilogue given;
    product_pair output; /* its C is D. Unless that is in place, it starts as NaN */
    float *host_bias;
} pair_epilogue;

/* The bias is seeded by the pair, and in half of the batches every product has the same. */
pair_epilogue epilogue_create(const product_pair *pair, epilogue_kind kind, placement where);
void epilogue_destroy(const pair_epilogue *e);
rungs_status epilogue_multiply(const product_pair *pair, const pair_epilogue *e,
                               rungs_handle handle);

/* Whether D, after the stream's work, is the epilogue of `plain`, which is alpha A B + beta C. It
 * must be exact but for GELU's stated error, with its padding and any C that is apart unchanged. */
bool epilogue_holds(const product_pair *pair, const pair_epilogue *e, cudaStream_t stream,
                    const host_matrix *plain);
