/* Making, splitting and ending communicators. */
#include "mailbox.h"
#include "nccl.h"

#include "interfaces/model_host.h"

#include <sys/random.h>

#pragma GCC diagnostic ignored "-Wunused-parameter"
// NOLINTBEGIN(misc-unused-parameters): most functions have one name.

enum { NO_COLOR = -1 };
#define CONFIG_MAGIC 0xcafebeefU

typedef struct unique_id {
    uint64_t session, number;
    char rest[112];
} unique_id;

/* How ncclConfig_t begins, in every version. */
typedef struct configuration {
    size_t size;
    unsigned magic, version;
    int blocking;
} configuration;

static const char kind;

static uint64_t mix(uint64_t hash, uint64_t value) {
    hash = (hash ^ value) * 0x9e3779b97f4a7c15U;
    return (hash ^ hash >> 29) + 1;
}

static uint64_t hash_of(const char *text) {
    uint64_t hash = 0;
    while (text && *text) hash = mix(hash, (unsigned char)*text++);
    return hash;
}

static uint64_t this_session(void) { return hash_of(vl_shim_session()->directory); }

int check_usable(const communicator *comm) {
    REQUIRE(vl_object_is(comm, &kind), ncclInvalidArgument, "the communicator is null, or ended");
    REQUIRE(comm->status != ncclInProgress, ncclInvalidArgument,
            "the communicator is not ready; poll ncclCommGetAsyncError");
    return comm->status;
}

void release_communicator(communicator *comm) {
    if (--comm->references) return;
    pthread_mutex_destroy(&comm->lock);
    vl_object_free(comm);
}

static message_name introduction_of(const meeting *at, int rank) {
    return (message_name){.communicator = at->id, .kind = INTRODUCTION, .from = rank};
}

/* Takes in one rank of the meeting, which may be its own. */
static int meet(communicator *comm, int rank) {
    const meeting *at = &comm->meeting;
    introduction *read = read_message(introduction_of(at, rank));
    if (!read) vl_model_out_of_memory();
    const introduction other = *read, own = at->own;
    free(read);
    REQUIRE(other.rank_count == own.rank_count, ncclInvalidUsage,
            "the ranks gave different sizes for the communicator");
    if (other.color != own.color) return ncclSuccess;
    REQUIRE(rank == at->rank || other.host != own.host ||
                memcmp(&other.card, &own.card, sizeof own.card) != 0,
            ncclInvalidUsage, "Duplicate GPU detected: two ranks are on the same CUDA device");
    comm->rank_count++;
    comm->rank += other.key < own.key || (other.key == own.key && rank < at->rank);
    comm->spans_hosts |= other.host != own.host;
    return ncclSuccess;
}

static int end_meeting(communicator *comm) {
    const meeting *at = &comm->meeting;
    for (int rank = 0; rank < at->rank_count; rank++) {
        if (!message_is_there(introduction_of(at, rank))) return ncclInProgress;
    }
    for (int rank = 0; rank < at->rank_count; rank++) TRY(meet(comm, rank));
    comm->id = mix(at->id, (uint64_t)at->own.color);
    TRY(status_of(cuCtxPushCurrent(comm->context)));
    const CUresult result = take_resources(comm);
    if (result) release_resources(comm);
    cuCtxPopCurrent(&(CUcontext){0});
    return status_of(result);
}

int try_to_start(communicator *comm) {
    pthread_mutex_lock(&comm->lock);
    if (comm->status == ncclInProgress && !comm->is_aborted) comm->status = end_meeting(comm);
    pthread_mutex_unlock(&comm->lock);
    return comm->status;
}

/* Without a parent, it is for the current context. */
static int join(communicator **made, meeting at, const configuration *config,
                const communicator *parent) {
    communicator place = {.is_blocking = true};
    const char *forced = getenv("NCCL_COMM_BLOCKING");
    REQUIRE(made, ncclInvalidArgument, "the communicator's pointer is null");
    *made = NULL;
    REQUIRE(!config || config->magic == CONFIG_MAGIC, ncclInvalidArgument,
            "the configuration was not set from NCCL_CONFIG_INITIALIZER");
    REQUIRE(at.rank >= 0 && at.rank < at.rank_count, ncclInvalidArgument, "invalid rank");
    if (at.rank_count > MOST_RANKS) return vl_library_lacks("NCCL with more than 64 ranks");
    if (!parent) {
        TRY(status_of(vl_library_bind_context()));
        TRY(status_of(cuCtxGetCurrent(&place.context)));
        TRY(status_of(cuCtxGetDevice(&place.device)));
        parent = &place;
    }
    TRY(status_of(cuDeviceGetUuid(&at.own.card, parent->device)));
    at.own.rank_count = at.rank_count;
    at.own.host = hash_of(getenv("NCCL_HOSTID"));
    post_message(introduction_of(&at, at.rank), &at.own, sizeof at.own);
    if (at.own.color == NO_COLOR) return ncclSuccess;

    communicator *comm = *made = vl_object_new(&kind, sizeof *comm);
    comm->context = parent->context;
    comm->device = parent->device;
    comm->is_blocking = forced   ? *forced != '0'
                        : config ? config->blocking != 0
                                 : parent->is_blocking;
    comm->meeting = at;
    comm->status = ncclInProgress;
    comm->references = 1;
    pthread_mutex_init(&comm->lock, NULL);
    const int status = add_meeting(comm);
    if (status && status != ncclInProgress) {
        release_communicator(comm);
        *made = NULL;
    }
    return status;
}

EXPORTS("{,p}ncclGetUniqueId")
int get_unique_id(const routine *r, unique_id *id) {
    static _Atomic uint64_t made;
    const char *agreed = getenv("NCCL_COMM_ID"); /* with which each rank makes the same one */
    unique_id new_id = {.session = this_session(), .number = mix(hash_of(agreed), made++)};
    REQUIRE(id, ncclInvalidArgument, "the id's pointer is null");
    if (!agreed && getrandom(&new_id.number, sizeof new_id.number, 0) < 0) vl_model_out_of_memory();
    memcpy(id, &new_id, sizeof new_id); /* the program's has no alignment */
    return ncclSuccess;
}

int ncclCommInitRankConfig(communicator **made, int rank_count, unique_id id, int rank,
                           const configuration *config) {
    if (id.session != this_session())
        return vl_library_lacks("NCCL with an id from outside the run; start all ranks in one run");
    const meeting at = {.id = id.number, .rank = rank, .rank_count = rank_count};
    return note_in_group(join(made, at, config, NULL));
}

int ncclCommInitRank(communicator **made, int rank_count, unique_id id, int rank) {
    return ncclCommInitRankConfig(made, rank_count, id, rank, NULL);
}

#define ALSO_NAMED(name, target) extern __typeof__(target) name __attribute__((alias(#target)))
ALSO_NAMED(pncclCommInitRankConfig, ncclCommInitRankConfig);
ALSO_NAMED(pncclCommInitRank, ncclCommInitRank);

EXPORTS("{,p}ncclCommInitRankScalable")
int init_with_many_ids(const routine *r, communicator **made, int rank_count, int rank,
                       int id_count, const void *ids, const configuration *config) {
    unique_id first;
    REQUIRE(ids && id_count > 0, ncclInvalidArgument, "no id was given");
    memcpy(&first, ids, sizeof first);
    return ncclCommInitRankConfig(made, rank_count, first, rank, config);
}

static int init_on_device(communicator **made, int rank_count, unique_id id, int rank, int device) {
    CUcontext context = NULL;
    TRY(status_of(cuDevicePrimaryCtxRetain(&context, device)));
    TRY(status_of(cuCtxPushCurrent(context)));
    const int status = ncclCommInitRank(made, rank_count, id, rank);
    cuCtxPopCurrent(&context);
    return status;
}

EXPORTS("{,p}ncclCommInitAll")
int init_all(const routine *r, communicator **made, int rank_count, const int *devices) {
    unique_id id;
    REQUIRE(made && rank_count >= 0, ncclInvalidArgument, "invalid communicators or count");
    TRY(status_of(cuInit(0)));
    TRY(get_unique_id(r, &id));
    start_group();
    for (int rank = 0; rank < rank_count; rank++)
        note_in_group(
            init_on_device(&made[rank], rank_count, id, rank, devices ? devices[rank] : rank));
    return end_group();
}

EXPORTS("{,p}ncclCommSplit")
int split(const routine *r, communicator *parent, int color, int key, communicator **made,
          const configuration *config) {
    TRY(note_in_group(check_usable(parent)));
    const meeting at = {.id = mix(parent->id, ++parent->children),
                        .rank = parent->rank,
                        .rank_count = parent->rank_count,
                        .own = {.color = color, .key = key}};
    return note_in_group(join(made, at, config, parent));
}

EXPORTS("{,p}ncclCommShrink")
int shrink(const routine *r, communicator *parent, const int *excluded, int excluded_count,
           communicator **made, const configuration *config, int aborts_parent) {
    TRY(note_in_group(check_usable(parent)));
    REQUIRE(excluded && excluded_count > 0, ncclInvalidArgument, "no rank is excluded");
    meeting at = {.id = mix(~parent->id, ++parent->shrinkings),
                  .rank = parent->rank,
                  .rank_count = parent->rank_count - excluded_count};
    for (int i = 0; i < excluded_count; i++) {
        REQUIRE(excluded[i] != parent->rank, ncclInvalidArgument, "an excluded rank must not call");
        at.rank -= excluded[i] < parent->rank;
    }
    if (aborts_parent) parent->is_aborted = true;
    return note_in_group(join(made, at, config, parent));
}

static void wait_until_idle(const communicator *comm) {
    for (unsigned looks = 0; comm->unfinished && !comm->is_aborted;) back_off(&looks);
}

EXPORTS("{,p}ncclCommFinalize")
int finalize(const routine *r, communicator *comm) {
    if (!comm) return ncclSuccess;
    TRY(check_usable(comm));
    comm->is_finalized = true;
    if (!comm->is_blocking) return comm->unfinished ? ncclInProgress : ncclSuccess;
    comm->references++; /* another thread may abort it */
    wait_until_idle(comm);
    release_communicator(comm);
    return ncclSuccess;
}

EXPORTS("{,p}ncclComm{Destroy,Abort}")
int end_communicator(const routine *r, communicator *comm) {
    if (!comm) return ncclSuccess;
    REQUIRE(vl_object_is(comm, &kind), ncclInvalidArgument, "the communicator has ended already");
    if (!strstr(r->name, "Abort")) wait_until_idle(comm);
    comm->is_aborted = true;
    pthread_mutex_lock(&comm->lock);
    const CUresult result = release_resources(comm);
    pthread_mutex_unlock(&comm->lock);
    release_communicator(comm);
    return result == CUDA_ERROR_DEINITIALIZED ? ncclSuccess : status_of(result);
}

EXPORTS("{,p}ncclCommGetAsyncError")
int get_status(const routine *r, communicator *comm, int *status) {
    REQUIRE(vl_object_is(comm, &kind) && status, ncclInvalidArgument, "an argument is null");
    const bool is_ending = comm->is_finalized && !comm->is_blocking && comm->unfinished;
    *status = is_ending ? ncclInProgress : try_to_start(comm);
    return ncclSuccess;
}

EXPORTS("{,p}ncclComm{Count,UserRank,CuDevice}")
int describe_communicator(const routine *r, const communicator *comm, int *value) {
    TRY(check_usable(comm));
    REQUIRE(value, ncclInvalidArgument, "the answer's pointer is null");
    *value = strstr(r->name, "Count")  ? comm->rank_count
             : strstr(r->name, "Rank") ? comm->rank
                                       : comm->device;
    return ncclSuccess;
}

/* How ncclCommProperties_t begins. Zeros in the rest deny the device API and its transports. */
typedef struct properties {
    size_t size;
    unsigned magic, version;
    int rank, rank_count, device, nvml_device;
} properties;

EXPORTS("{,p}ncclCommQueryProperties")
int query_properties(const routine *r, const communicator *comm, properties *found) {
    TRY(check_usable(comm));
    REQUIRE(found && found->magic == CONFIG_MAGIC && found->size >= sizeof *found, ncclInvalidUsage,
            "the properties were not set from NCCL_COMM_PROPERTIES_INITIALIZER");
    int bus = 0; /* one more than the card's place in the machine */
    TRY(status_of(vl_model_attribute(&bus, CU_DEVICE_ATTRIBUTE_PCI_BUS_ID, comm->device)));
    memset(found + 1, 0, found->size - sizeof *found);
    found->rank = comm->rank;
    found->rank_count = comm->rank_count;
    found->device = comm->device;
    found->nvml_device = bus - 1;
    return ncclSuccess;
}
// NOLINTEND(misc-unused-parameters)
