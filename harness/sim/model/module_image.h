/* The names in a module: from PTX, or from a cubin's symbols. A fat binary is compressed. */
#ifndef VL_MODULE_IMAGE_H
#define VL_MODULE_IMAGE_H

#include <stddef.h>
#include <stdint.h>

typedef enum image_kind { IMAGE_INVALID, IMAGE_PTX, IMAGE_CUBIN, IMAGE_FAT } image_kind;

/* `bytes` is 0 for a kernel. */
typedef void symbol_taker(void *state, const char *name, size_t length, uint64_t bytes);

/* `size` is SIZE_MAX where CUDA's caller gives none; otherwise a zero byte follows the image.
 * An invalid image gives no symbol. */
image_kind read_module_image(const void *image, size_t size, symbol_taker *take, void *state);

#endif
