/* Texture and surface objects. */
#include "arrays.h"
#include "launches.h"

typedef struct texture {
    vl_texture sampled;
    bool is_surface;
    CUDA_RESOURCE_DESC resource;
    CUDA_TEXTURE_DESC settings;
} texture;

const vl_texture *texture_of(uint64_t handle, bool *is_surface) {
    const texture *found = object_of(HANDLE_TEXTURE, (const void *)(uintptr_t)handle);
    *is_surface = found && found->is_surface;
    return found ? &found->sampled : NULL;
}

static CUresult describe_format(vl_texture *made, CUarray_format format, unsigned channels) {
    REQUIRE(channels == 1 || channels == 2 || channels == 4, INVALID_VALUE);
    made->channels = channels;
    made->channel_bytes =
        (uint32_t)element_bytes(&(CUDA_ARRAY3D_DESCRIPTOR){.Format = format, .NumChannels = 1});
    made->kind = format >= CU_AD_FORMAT_HALF          ? VL_TEXEL_FLOAT
                 : format >= CU_AD_FORMAT_SIGNED_INT8 ? VL_TEXEL_SIGNED
                                                      : VL_TEXEL_UNSIGNED;
    return made->channel_bytes ? CUDA_SUCCESS
                               : (CUresult)vl_model_unimplemented("textures of this format");
}

static CUresult describe_resource(vl_texture *made, const CUDA_RESOURCE_DESC *resource) {
    CUDA_ARRAY3D_DESCRIPTOR shape;
    made->level_count = 1;
    if (resource->resType == CU_RESOURCE_TYPE_LINEAR) {
        TRY(describe_format(made, resource->res.linear.format, resource->res.linear.numChannels));
        made->is_linear_memory = true;
        made->levels[0] = resource->res.linear.devPtr;
        made->size[0] = (uint32_t)vl_min(
            resource->res.linear.sizeInBytes / made->channels / made->channel_bytes, INT32_MAX);
    } else if (resource->resType == CU_RESOURCE_TYPE_PITCH2D) {
        TRY(describe_format(made, resource->res.pitch2D.format, resource->res.pitch2D.numChannels));
        made->levels[0] = resource->res.pitch2D.devPtr;
        made->pitch = resource->res.pitch2D.pitchInBytes;
        made->size[0] = (uint32_t)resource->res.pitch2D.width;
        made->size[1] = (uint32_t)resource->res.pitch2D.height;
        REQUIRE(made->pitch % 32 == 0 &&
                    made->pitch >= (uint64_t)made->size[0] * made->channels * made->channel_bytes,
                INVALID_VALUE);
    } else {
        TRY(array_levels(resource->res.array.hArray, &shape, made->levels, &made->level_count));
        made->size[0] = (uint32_t)shape.Width;
        made->size[1] = (uint32_t)shape.Height;
        made->size[2] = (uint32_t)shape.Depth;
        made->is_layered = shape.Flags & (CUDA_ARRAY3D_LAYERED | CUDA_ARRAY3D_CUBEMAP);
        return describe_format(made, shape.Format, shape.NumChannels);
    }
    REQUIRE(made->levels[0] && made->levels[0] % 256 == 0, INVALID_VALUE);
    return CUDA_SUCCESS;
}

static void describe_sampling(vl_texture *made, const CUDA_TEXTURE_DESC *settings) {
    for (int axis = 0; axis < 3; axis++)
        made->edges[axis] = (vl_edge_mode)(settings->addressMode[axis] % 4);
    made->normalized_coordinates = settings->flags & CU_TRSF_NORMALIZED_COORDINATES;
    made->reads_integers = settings->flags & CU_TRSF_READ_AS_INTEGER;
    made->interpolates = settings->filterMode == CU_TR_FILTER_MODE_LINEAR;
    made->interpolates_levels = settings->mipmapFilterMode == CU_TR_FILTER_MODE_LINEAR;
    made->is_beyond_us |= settings->flags & (CU_TRSF_SRGB | CU_TRSF_SEAMLESS_CUBEMAP) ||
                          (settings->maxAnisotropy > 1 && made->level_count > 1);
    made->level_bias = settings->mipmapLevelBias;
    made->least_level = settings->minMipmapLevelClamp;
    made->most_level = settings->maxMipmapLevelClamp;
    memcpy(made->border, settings->borderColor, sizeof made->border);
}

static CUresult create(unsigned long long *handle, const CUDA_RESOURCE_DESC *resource,
                       const CUDA_TEXTURE_DESC *settings, bool has_view) {
    ENTER_CONTEXT();
    REQUIRE(handle && resource && resource->resType <= CU_RESOURCE_TYPE_PITCH2D, INVALID_VALUE);
    texture made = {
        .sampled.is_beyond_us = has_view, .is_surface = !settings, .resource = *resource};
    TRY(describe_resource(&made.sampled, resource));
    if (settings) describe_sampling(&made.sampled, settings);
    if (settings) made.settings = *settings;
    *handle = (uintptr_t)open_handle(HANDLE_TEXTURE, memcpy(NEW(texture), &made, sizeof made));
    return CUDA_SUCCESS;
}

CUresult cuTexObjectCreate(CUtexObject *handle, const CUDA_RESOURCE_DESC *resource,
                           const CUDA_TEXTURE_DESC *settings, const CUDA_RESOURCE_VIEW_DESC *view) {
    REQUIRE(settings, INVALID_VALUE);
    return create(handle, resource, settings, view);
}

CUresult cuSurfObjectCreate(CUsurfObject *handle, const CUDA_RESOURCE_DESC *resource) {
    REQUIRE(resource && resource->resType == CU_RESOURCE_TYPE_ARRAY, INVALID_VALUE);
    return create(handle, resource, NULL, false);
}

#define ENTER_TEXTURE(handle)                                                                      \
    ENTER();                                                                                       \
    texture *found = object_of(HANDLE_TEXTURE, (const void *)(uintptr_t)(handle));                 \
    REQUIRE(found, INVALID_VALUE)

CUresult cuTexObjectDestroy(CUtexObject handle) {
    ENTER();
    void *found = object_of(HANDLE_TEXTURE, (const void *)(uintptr_t)handle);
    if (found) close_handle((const void *)(uintptr_t)handle, false);
    free(found);
    return CUDA_SUCCESS;
}

CUresult cuTexObjectGetResourceDesc(CUDA_RESOURCE_DESC *resource, CUtexObject handle) {
    ENTER_TEXTURE(handle);
    REQUIRE(resource, INVALID_VALUE);
    *resource = found->resource;
    return CUDA_SUCCESS;
}

CUresult cuTexObjectGetTextureDesc(CUDA_TEXTURE_DESC *settings, CUtexObject handle) {
    ENTER_TEXTURE(handle);
    REQUIRE(settings && !found->is_surface, INVALID_VALUE);
    *settings = found->settings;
    return CUDA_SUCCESS;
}

CUresult cuSurfObjectDestroy(CUsurfObject handle) { return cuTexObjectDestroy(handle); }
CUresult cuSurfObjectGetResourceDesc(CUDA_RESOURCE_DESC *resource, CUsurfObject handle) {
    return cuTexObjectGetResourceDesc(resource, handle);
}
