/* Reading and writing files. Included once for each width of COUNT.
 *
 * An access is `read|write FILE COLLECTIVE BYTES`. */

#ifndef FILE_DATA
enum { INDEPENDENT, TOGETHER };

static void file_access(const char *direction, MPI_File file, int sharing, int64_t size) {
    word(direction), HANDLE(file), number(sharing), number(size);
}

/* A read stops at the end of the file. */
static int64_t bytes_read(int64_t asked, const MPI_Status *status) {
    MPI_Count size = 0;
    if (asked > 0) PMPI_Get_elements_x(status, MPI_BYTE, &size);
    return size >= 0 && size < asked ? size : asked;
}

LOGGED(File_open, (MPI_Comm comm, const char *name, int mode, MPI_Info info, MPI_File *file),
       (comm, name, mode, info, file), word("file_open"); HANDLE(*file); HANDLE(comm))
WRAP(File_close, (MPI_File *file), (file), MPI_File closed = file ? *file : MPI_FILE_NULL,
     EVENT(word("file_close"); HANDLE(closed)))

/* All who opened the file ask the file system for something, and move no data. */
#define SETTLES(name, parameters, arguments)                                                       \
    LOGGED(name, parameters, arguments, file_access("write", file, TOGETHER, 0))
SETTLES(File_sync, (MPI_File file), (file))
SETTLES(File_set_size, (MPI_File file, MPI_Offset size), (file, size))
SETTLES(File_preallocate, (MPI_File file, MPI_Offset size), (file, size))
SETTLES(File_seek_shared, (MPI_File file, MPI_Offset at, int whence), (file, at, whence))
LOGGED(File_get_size, (MPI_File file, MPI_Offset *size), (file, size),
       file_access("read", file, INDEPENDENT, 0))
LOGGED(File_get_position_shared, (MPI_File file, MPI_Offset *at), (file, at),
       file_access("read", file, INDEPENDENT, 0))
LOGGED(File_delete, (const char *name, MPI_Info info), (name, info),
       file_access("write", MPI_FILE_NULL, INDEPENDENT, 0))

/* All who opened the file agree on something, without the file system. */
#define AGREES(name, parameters, arguments)                                                        \
    LOGGED(name, parameters, arguments, word("file_agree"); HANDLE(file))
AGREES(File_set_info, (MPI_File file, MPI_Info info), (file, info))
AGREES(File_set_atomicity, (MPI_File file, int flag), (file, flag))
AGREES(File_set_view,
       (MPI_File file, MPI_Offset at, MPI_Datatype element, MPI_Datatype layout,
        const char *encoding, MPI_Info info),
       (file, at, element, layout, encoding, info))

/* A file has one split access at a time, so its handle serves as the request. */
#define ENDS(name)                                                                                 \
    LOGGED(name, (MPI_File file, void *data, MPI_Status *status), (file, data, status),            \
           word("wait"); REQUEST(file, NULL); number(ANY); number(ANY); number(0))
ENDS(File_read_all_end)
ENDS(File_write_all_end)
ENDS(File_read_at_all_end)
ENDS(File_write_at_all_end)
ENDS(File_read_ordered_end)
ENDS(File_write_ordered_end)
#endif

#define FILE_DATA void *data, COUNT count, MPI_Datatype type

#define BLOCKING_ACCESS(suffix, sharing, parameters, arguments)                                    \
    WRAP(SIZED(File_read##suffix), (LIST parameters, FILE_DATA, MPI_Status *status),               \
         (LIST arguments, data, count, type, status), KEEP_STATUS,                                 \
         EVENT(file_access("read", file, sharing, bytes_read(bytes(count, type), status))))        \
    LOGGED(SIZED(File_write##suffix), (LIST parameters, FILE_DATA, MPI_Status *status),            \
           (LIST arguments, data, count, type, status),                                            \
           file_access("write", file, sharing, bytes(count, type)))

#define BEGINS(direction, suffix, sharing, parameters, arguments)                                  \
    NONBLOCKING(SIZED(File_i##direction##suffix), (LIST parameters, FILE_DATA),                    \
                (LIST arguments, data, count, type),                                               \
                file_access(#direction, file, sharing, bytes(count, type)))
#define NONBLOCKING_ACCESS(...) BEGINS(read, __VA_ARGS__) BEGINS(write, __VA_ARGS__)

#define SPLITS(direction, suffix, parameters, arguments)                                           \
    LOGGED(SIZED(File_##direction##suffix##_begin), (LIST parameters, FILE_DATA),                  \
           (LIST arguments, data, count, type), word("begin"); REQUEST(file, NULL);                \
           file_access(#direction, file, TOGETHER, bytes(count, type)))
#define SPLIT_ACCESS(...) SPLITS(read, __VA_ARGS__) SPLITS(write, __VA_ARGS__)

#define AT_POINTER (MPI_File file), (file)
#define AT_OFFSET (MPI_File file, MPI_Offset at), (file, at)
#define ACCESS(...) BLOCKING_ACCESS(__VA_ARGS__) NONBLOCKING_ACCESS(__VA_ARGS__)

ACCESS(, INDEPENDENT, AT_POINTER)
ACCESS(_at, INDEPENDENT, AT_OFFSET)
ACCESS(_shared, INDEPENDENT, AT_POINTER)
ACCESS(_all, TOGETHER, AT_POINTER)
ACCESS(_at_all, TOGETHER, AT_OFFSET)
ACCESS(_ordered, TOGETHER, AT_POINTER)
SPLIT_ACCESS(_all, AT_POINTER)
SPLIT_ACCESS(_at_all, AT_OFFSET)
SPLIT_ACCESS(_ordered, AT_POINTER)
