/* What the wrapper asks of the interpreter of a program that calls MPI through mpi4py.
 *
 * These functions are in Python's stable interface, and are looked up in the running process, so
 * that building the wrapper needs no Python. */

static struct {
    int (*is_initialized)(void);
    int (*take_lock)(void);
    void (*release_lock)(int state);
    void *(*current_frame)(void);
    int (*line_of)(void *frame);
    void *(*code_of)(void *frame);
    void *(*attribute)(void *object, const char *name);
    void *(*encode)(void *text);
    const char *(*bytes_of)(void *bytes);
    void (*release)(void *object);
    void *(*error)(void);
    void (*clear_error)(void);
    int (*run)(const char *statement);
} python;

static int python_is_found;

static void find_python(void) {
#define FIND(field, name) (python.field = (__typeof__(python.field))dlsym(RTLD_DEFAULT, name))
    python_is_found =
        FIND(is_initialized, "Py_IsInitialized") && FIND(take_lock, "PyGILState_Ensure") &&
        FIND(release_lock, "PyGILState_Release") && FIND(current_frame, "PyEval_GetFrame") &&
        FIND(line_of, "PyFrame_GetLineNumber") && FIND(code_of, "PyFrame_GetCode") &&
        FIND(attribute, "PyObject_GetAttrString") && FIND(encode, "PyUnicode_EncodeFSDefault") &&
        FIND(bytes_of, "PyBytes_AsString") && FIND(release, "Py_DecRef") &&
        FIND(error, "PyErr_Occurred") && FIND(clear_error, "PyErr_Clear") &&
        FIND(run, "PyRun_SimpleString");
}

/* mpi4py calls MPI_Finalize after the interpreter has ended. */
static int python_runs(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_python);
    return python_is_found && python.is_initialized();
}

/* Copies a text attribute of a code object. The interpreter's lock must be held. */
static void python_text(void *code, const char *name, char text[PATH_MAX]) {
    void *value = python.attribute(code, name), *bytes = value ? python.encode(value) : NULL;
    snprintf(text, PATH_MAX, "%s", bytes ? python.bytes_of(bytes) : "");
    if (!bytes) python.clear_error();
    python.release(bytes);
    python.release(value);
}

static void python_run(const char *statement) {
    if (!python_runs()) return;
    int state = python.take_lock();
    if (!python.error()) python.run(statement);
    python.release_lock(state);
}
