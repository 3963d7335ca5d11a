#include "apps/cli/pictures/snapshot_file.h"

#include "apps/cli/base/output.h"
#include "sim/support/digest.h"

#include <stdlib.h>
#include <sys/stat.h>

/* The codes follow it. All are in the machine's own order of bytes. */
typedef struct {
    uint64_t next_frame, n_codes, origin;
    uint64_t digest; /* Of the version, the members above and the codes. */
} snapshot_header;

static uint64_t digest_snapshot(snapshot_header header, const kept_code *codes) {
    header.digest = digest_text(0, STOCHSIM_VERSION);
    return digest_bytes(digest_bytes(0, &header, sizeof header), codes,
                        2 * header.n_codes * sizeof *codes);
}

const char *snapshot_path(const char *rows_path) {
    const char *name = base_name(rows_path);
    return KEPT_TEXT("%.*s.stochsim-%s.kept", (int)(name - rows_path), rows_path,
                     text_of_digest(digest_text(0, name)).text);
}

void snapshot_save(const stored_snapshot *snapshot, const char *path) {
    const chain_snapshot *chain = &snapshot->chain;
    snapshot_header header = {chain->next_frame, chain->n_codes, .origin = snapshot->origin};
    header.digest = digest_snapshot(header, chain->codes);
    output *out = output_open(path);
    fwrite(&header, sizeof header, 1, out->file);
    fwrite(chain->codes, 2 * sizeof(kept_code), chain->n_codes, out->file);
    output_finish(out);
}

static stored_snapshot read_snapshot(FILE *file) {
    const size_t pair_bytes = 2 * sizeof(kept_code);
    snapshot_header header;
    struct stat info;
    if (fread(&header, sizeof header, 1, file) != 1 || fstat(fileno(file), &info) != 0 ||
        !header.n_codes || header.n_codes != ((uint64_t)info.st_size - sizeof header) / pair_bytes)
        return (stored_snapshot){0};
    kept_code *codes = calloc(header.n_codes, pair_bytes);
    if (codes && fread(codes, pair_bytes, header.n_codes, file) == header.n_codes &&
        digest_snapshot(header, codes) == header.digest)
        return (stored_snapshot){{header.next_frame, header.n_codes, codes}, header.origin};
    free(codes);
    return (stored_snapshot){0};
}

stored_snapshot snapshot_load(const char *path) {
    FILE *file = is_regular_file(path) ? fopen(path, "re") : NULL;
    if (!file)
        return (stored_snapshot){0};
    stored_snapshot found = read_snapshot(file);
    fclose(file);
    return found;
}
