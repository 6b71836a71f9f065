/* Texture and surface objects. The runtime's modes and kinds of resource have the driver's values.
 */
#include "runtime.h"

static int describe_resource(const struct cudaResourceDesc *given, CUDA_RESOURCE_DESC *made) {
    CUDA_ARRAY3D_DESCRIPTOR shape;
    REQUIRE(given, InvalidValue);
    *made = (CUDA_RESOURCE_DESC){(CUresourcetype)given->resType,
                                 .res.array.hArray = (CUarray)given->res.array.array};
    if (given->resType < cudaResourceTypeLinear) return 0;
    TRY(describe_array(&given->res.linear.desc, (struct cudaExtent){0}, 0, &shape));
    made->res.linear.format = shape.Format; /* a pitched resource starts as a linear one does */
    made->res.linear.numChannels = shape.NumChannels;
    made->res.linear.sizeInBytes = given->res.linear.sizeInBytes;
    if (given->resType == cudaResourceTypeLinear) return 0;
    made->res.pitch2D.height = given->res.pitch2D.height;
    made->res.pitch2D.pitchInBytes = given->res.pitch2D.pitchInBytes;
    return 0;
}

static int create_texture(cudaTextureObject_t *texture, const struct cudaResourceDesc *resource,
                          const struct cudaTextureDesc *given,
                          const struct cudaResourceViewDesc *view) {
    CUDA_RESOURCE_DESC described;
    REQUIRE(given, InvalidValue);
    TRY(describe_resource(resource, &described));
    CUDA_TEXTURE_DESC settings = {
        .filterMode = (CUfilter_mode)given->filterMode,
        .flags = (given->readMode == cudaReadModeElementType ? CU_TRSF_READ_AS_INTEGER : 0) |
                 (given->normalizedCoords ? CU_TRSF_NORMALIZED_COORDINATES : 0) |
                 (given->sRGB ? CU_TRSF_SRGB : 0) |
                 (given->seamlessCubemap ? CU_TRSF_SEAMLESS_CUBEMAP : 0),
        .maxAnisotropy = given->maxAnisotropy,
        .mipmapFilterMode = (CUfilter_mode)given->mipmapFilterMode,
        .mipmapLevelBias = given->mipmapLevelBias,
        .minMipmapLevelClamp = given->minMipmapLevelClamp,
        .maxMipmapLevelClamp = given->maxMipmapLevelClamp};
    for (int axis = 0; axis < 3; axis++)
        settings.addressMode[axis] = (CUaddress_mode)given->addressMode[axis];
    memcpy(settings.borderColor, given->borderColor, sizeof settings.borderColor);
    return (int)cuTexObjectCreate(texture, &described, &settings,
                                  view ? &(CUDA_RESOURCE_VIEW_DESC){0} : NULL);
}

static int create_surface(cudaSurfaceObject_t *surface, const struct cudaResourceDesc *resource) {
    CUDA_RESOURCE_DESC described;
    TRY(describe_resource(resource, &described));
    return (int)cuSurfObjectCreate(surface, &described);
}

static int get_resource(struct cudaResourceDesc *found, unsigned long long handle) {
    CUDA_RESOURCE_DESC kept;
    REQUIRE(found, InvalidValue);
    TRY(cuTexObjectGetResourceDesc(&kept, handle));
    *found = (struct cudaResourceDesc){(enum cudaResourceType)kept.resType,
                                       .res.array.array = (cudaArray_t)kept.res.array.hArray};
    if (kept.resType < CU_RESOURCE_TYPE_LINEAR) return 0;
    found->res.pitch2D.desc =
        describe_channels(kept.res.pitch2D.format, kept.res.pitch2D.numChannels);
    found->res.pitch2D.width = kept.res.pitch2D.width;
    found->res.pitch2D.height = kept.res.pitch2D.height;
    found->res.pitch2D.pitchInBytes = kept.res.pitch2D.pitchInBytes;
    return 0;
}

WITH_CONTEXT(cudaCreateTextureObject,
             (cudaTextureObject_t * texture, const struct cudaResourceDesc *resource,
              const struct cudaTextureDesc *settings, const struct cudaResourceViewDesc *view),
             create_texture(texture, resource, settings, view))
WITH_CONTEXT(cudaCreateSurfaceObject,
             (cudaSurfaceObject_t * surface, const struct cudaResourceDesc *resource),
             create_surface(surface, resource))
WITH_CONTEXT(cudaDestroyTextureObject, (cudaTextureObject_t texture), cuTexObjectDestroy(texture))
WITH_CONTEXT(cudaDestroySurfaceObject, (cudaSurfaceObject_t surface), cuSurfObjectDestroy(surface))
WITH_CONTEXT(cudaGetTextureObjectResourceDesc,
             (struct cudaResourceDesc * resource, cudaTextureObject_t texture),
             get_resource(resource, texture))
WITH_CONTEXT(cudaGetSurfaceObjectResourceDesc,
             (struct cudaResourceDesc * resource, cudaSurfaceObject_t surface),
             get_resource(resource, surface))
