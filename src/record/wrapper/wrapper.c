/* Preloaded into an MPI program by `mpireplay record`: intercepts its calls and logs them.
 *
 * MPI libraries differ in their binary interface, so this is compiled on the user's machine. It
 * logs only what cannot be learnt once the call has returned; the rest is done in Rust. */

#ifndef __linux__
#error "recording needs Linux"
#endif

#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>
#include <unwind.h>

#include "library.h"
/* Written for each library by wrapper.rs. */
#include "declared.h"

#if MPI_VERSION < 3 || (MPI_VERSION == 3 && MPI_SUBVERSION < 1)
#error "recording needs MPI 3.1 or later"
#endif

#include "common.h"
#include "clock.h"
#include "threads.h"
#include "log.h"
#include "python.h"
#include "sites.h"
#include "gaps.h"
#include "intercept.h"
#include "requests.h"
#include "groups.h"
#include "others.h"

#define SIZED(name) name
#define COUNT int
#define OFFSET int
#include "messages.h"
#include "collectives.h"
#include "files.h"

/* The same again, as the large-count calls. */
#undef SIZED
#undef COUNT
#undef OFFSET
#define SIZED(name) name##_c
#define COUNT MPI_Count
#define OFFSET MPI_Aint
#include "messages.h"
#include "collectives.h"
#include "files.h"

struct objects {
    const char **names;
    size_t count;
};

static int list_object(struct dl_phdr_info *object, size_t size, void *list) {
    struct objects *objects = list;
    (void)size;
    objects->names = resized(objects->names, objects->count, sizeof *objects->names);
    objects->names[objects->count++] = object->dlpi_name;
    return 0;
}

/* Built for another library than the program's, this one has loaded a second, and would crash. */
static void refuse_other_library(void) {
    struct objects objects = {NULL, 0};
    dl_iterate_phdr(list_object, &objects);
    Dl_info first = {0}, other;
    for (size_t i = 0; i < objects.count; i++) {
        void *object = dlopen(objects.names[i], RTLD_LAZY | RTLD_NOLOAD);
        if (!object) continue;
        void *function = dlsym(object, "PMPI_Get_library_version");
        if (function && dladdr(function, &other)) {
            if (!first.dli_fbase) first = other;
            if (first.dli_fbase != other.dli_fbase) {
                fprintf(stderr, "mpireplay: found both %s and %s\n", first.dli_fname,
                        other.dli_fname);
                fail("the recorder was built for another MPI library than the program's; ",
                     "name the program's compiler with --mpicc");
            }
        }
        dlclose(object);
    }
    free(objects.names);
}

static int64_t started;

/* MPI_Finalize first destroys the attributes of MPI_COMM_SELF, newest first. So this runs after
 * the destructors in which libraries clean up, whose calls belong in the trace. */
static int stop_recording(MPI_Comm self, int key, void *value, void *state) {
    (void)self, (void)key, (void)value, (void)state;
    if (!enter(CALLER, WAITS)) return MPI_SUCCESS;
    EVENT(word("finalize"); number(last_reading.wall - started); number(computed_ns);
          number(left_out_ns); number(working_threads()));
    recording = 0;
    close_log();
    PMPI_Group_free(&world_group);
    leave();
    return MPI_SUCCESS;
}

static void prepare_recording(void) {
    refuse_other_library();
    meet_threads(OF_THE_PROGRAM);
}

static int start_recording(int result) {
    const char *folder = getenv("MPIREPLAY_LOGS");
    if (result != MPI_SUCCESS || !folder || recording) return result;
    MPI_Comm parent;
    PMPI_Comm_get_parent(&parent);
    /* A spawned job has ranks of its own. Its parent's trace is marked. */
    if (parent != MPI_COMM_NULL) return result;

    int key;
    PMPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, stop_recording, &key, NULL);
    PMPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
    PMPI_Comm_free_keyval(&key);
    PMPI_Comm_group(MPI_COMM_WORLD, &world_group);
    open_log(folder, rank_in(MPI_COMM_WORLD));
    word("init"), number(size_of(MPI_COMM_WORLD)), HANDLE(MPI_COMM_WORLD), HANDLE(MPI_COMM_SELF);
    end_line();
    flush_log();

    meet_threads(OF_THE_LIBRARY);
    start_clock();
    recording = 1;
    rehearse(COMPILED);
    others_since_last_look();
    look_at_scheduler();
    lap(0);
    started = last_return = last_reading.wall;
    return result;
}

DEFINE(Init, (int *argc, char ***argv), {
    prepare_recording();
    return start_recording(real(argc, argv));
})

DEFINE(Init_thread, (int *argc, char ***argv, int required, int *provided), {
    prepare_recording();
    return start_recording(real(argc, argv, required, provided));
})
