/* Finds where in the program a call was made, and declares each such site in the log.
 *
 * The site is the call's return address, unless that lies in a language binding. Unwinding the
 * stack past a binding takes microseconds, so it is done once: that shows where in the binding's
 * frame its own return address lies, and later calls read it from there. */

enum language { COMPILED, BOUND, PYTHON, LANGUAGES };
enum { NO_SITE = 0, DEEPEST_BINDING = 16, LARGEST_FRAME = 4096 };
enum { UNMEASURED = 0, UNSTEADY = -1 };

/* Where a wrapper was called from, and its own frame. */
struct caller {
    uintptr_t address;
    const char *frame;
};
#define CALLER ((struct caller){(uintptr_t)__builtin_return_address(0), __builtin_frame_address(0)})

/* A return address, or a line of a Python code object. */
struct place {
    uintptr_t address;
    int line;
    enum language language;
    int site;
    /* In a binding: the bytes on the stack from this return address to the next. */
    int step;
};

/* A hash table with open addressing. Growing it moves the places. */
static struct place *places;
static size_t place_count, place_room;
static int site_count;

static struct place *slot_of(uintptr_t address, int line) {
    size_t slot = ((address + line) * UINT64_C(0x9e3779b97f4a7c15)) >> 32;
    for (;; slot++) {
        struct place *place = &places[slot & (place_room - 1)];
        if (!place->address || (place->address == address && place->line == line)) return place;
    }
}

static struct place *known_place(uintptr_t address, int line) {
    struct place *place = place_room ? slot_of(address, line) : NULL;
    return place && place->address ? place : NULL;
}

static struct place *add_place(struct place place) {
    if (2 * ++place_count > place_room) {
        struct place *old = places;
        size_t old_room = place_room;
        place_room = old_room ? 2 * old_room : 256;
        places = memset(resized(NULL, place_room, sizeof *places), 0, place_room * sizeof *places);
        for (size_t i = 0; i < old_room; i++)
            if (old[i].address) *slot_of(old[i].address, old[i].line) = old[i];
        free(old);
    }
    struct place *slot = slot_of(place.address, place.line);
    *slot = place;
    return slot;
}

static int starts_with_any(const char *text, const char *const *prefixes) {
    for (; text && *prefixes; prefixes++)
        if (!strncmp(text, *prefixes, strlen(*prefixes))) return 1;
    return 0;
}

static enum language language_of(const char *object, const char *symbol) {
    static const char *const libraries[] = {"libmpi.", "libmpi_", "libmpich", "libmpifort",
                                            "libmpicxx", "libfmpich", "libboost_mpi", NULL};
    /* The namespaces MPI and boost::mpi, whose templates are compiled into the program. */
    static const char *const symbols[] = {"_ZN3MPI", "_ZNK3MPI", "_ZN5boost3mpi", "_ZNK5boost3mpi",
                                          NULL};
    const char *slash = strrchr(object, '/');
    if (strstr(object, "/mpi4py/MPI.")) return PYTHON;
    if (starts_with_any(slash ? slash + 1 : object, libraries)) return BOUND;
    return starts_with_any(symbol, symbols) ? BOUND : COMPILED;
}

/* A new address is declared with its offset in its file, that file, and the symbol that it exports. */
static struct place *place_of(uintptr_t address) {
    struct place *known = known_place(address, 0);
    if (known) return known;
    Dl_info found;
    struct link_map *object;
    /* Code that was compiled at run time is in no file. */
    if (!dladdr1((void *)(address - 1), &found, (void **)&object, RTLD_DL_LINKMAP))
        return add_place((struct place){address, 0, COMPILED, NO_SITE, UNMEASURED});

    int program_errno = errno;
    char path[PATH_MAX];
    const char *name = *object->l_name ? object->l_name : "/proc/self/exe";
    word("site"), number(++site_count), number(address - object->l_addr);
    escaped(realpath(name, path) ? path : name), escaped(found.dli_sname ? found.dli_sname : "");
    end_line();
    errno = program_errno;
    enum language language = language_of(name, found.dli_sname);
    return add_place((struct place){address, 0, language, site_count, UNMEASURED});
}

struct unwinding {
    /* The outermost return address so far, and where it lies, if that is known. */
    struct caller reached;
    int depth;
};

/* The word that holds `address`, between a place in the frame that returns there and its end. */
static const char *find_word(uintptr_t address, const char *start, const char *end) {
    for (end -= sizeof address; start && end > start; end -= sizeof address)
        if (*(const uintptr_t *)end == address) return end;
    return NULL;
}

static _Unwind_Reason_Code unwind_frame(struct _Unwind_Context *context, void *state) {
    struct unwinding *unwinding = state;
    struct caller *reached = &unwinding->reached;
    uintptr_t address = _Unwind_GetIP(context);
    /* The first frames are the wrapper's own. */
    if (unwinding->depth == 0) {
        unwinding->depth = address == reached->address;
        return _URC_NO_REASON;
    }
    if (!address) return _URC_END_OF_STACK;

    const char *slot = find_word(address, reached->frame, (const char *)_Unwind_GetCFA(context));
    int step = slot && slot - reached->frame < LARGEST_FRAME ? slot - reached->frame : UNSTEADY;
    struct place *binding = place_of(reached->address);
    binding->step = binding->step == UNMEASURED || binding->step == step ? step : UNSTEADY;
    *reached = (struct caller){address, slot};
    int goes_on = place_of(address)->language == BOUND && ++unwinding->depth < DEEPEST_BINDING;
    return goes_on ? _URC_NO_REASON : _URC_END_OF_STACK;
}

/* The first place outside the bindings of compiled languages. */
static struct place past_bindings(struct caller caller) {
    const struct place *place = place_of(caller.address);
    const char *slot = caller.frame;
    for (int depth = 0; place && place->language == BOUND; depth++) {
        if (place->step <= 0 || depth == DEEPEST_BINDING) break;
        slot += place->step;
        place = known_place(*(const uintptr_t *)slot, 0);
    }
    if (place && place->language != BOUND) return *place;
    struct unwinding unwinding = {caller, 0};
    _Unwind_Backtrace(unwind_frame, &unwinding);
    return *place_of(unwinding.reached.address);
}

/* A code object is kept for good once it has a site, so that no other gets its address. */
static int python_line(void *code, int line) {
    pthread_mutex_lock(&lock);
    const struct place *known = known_place((uintptr_t)code, line);
    int site = known ? known->site : NO_SITE;
    pthread_mutex_unlock(&lock);
    if (site != NO_SITE) {
        python.release(code);
        return site;
    }
    char file[PATH_MAX], function[PATH_MAX];
    python_text(code, "co_filename", file);
    python_text(code, "co_name", function);
    pthread_mutex_lock(&lock);
    site = ++site_count;
    add_place((struct place){(uintptr_t)code, line, PYTHON, site, UNMEASURED});
    word("line"), number(site), number(positive_part(line)), escaped(file), escaped(function);
    end_line();
    pthread_mutex_unlock(&lock);
    return site;
}

/* A thread that holds the interpreter's lock may want ours, so ours must not be held here. */
static int python_site(int otherwise) {
    if (!python_runs()) return otherwise;
    int state = python.take_lock();
    void *frame = python.error() ? NULL : python.current_frame();
    int site = frame ? python_line(python.code_of(frame), python.line_of(frame)) : otherwise;
    python.release_lock(state);
    return site;
}

/* Takes the lock, and returns with it. */
static int lock_at_site(struct caller caller) {
    pthread_mutex_lock(&lock);
    struct place place = past_bindings(caller);
    if (place.language != PYTHON) return place.site;
    pthread_mutex_unlock(&lock);
    int site = python_site(place.site);
    pthread_mutex_lock(&lock);
    return site;
}
