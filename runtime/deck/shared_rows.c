/* Long runs of rows, of which each rank parses its share. */
#include "reader.h"
#include "root.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    qn_comm *comm;
    int rank, ranks;
    qn_row_reader *reader;
    void *context;
    int64_t wanted, found;

    /* This rank's first fault. */
    qn_status status;
    int64_t fault_line;
    qn_buffer fault;
} sharing;

static void note_fault(sharing *s, qn_status status, int64_t line) {
    if (status == QN_OK || s->status != QN_OK) return;
    s->status = status;
    s->fault_line = line;
    qn_buffer_print(&s->fault, "%s", qn_error_message());
}

/* Takes a fault off the text again, since the other ranks may go on reading it. */
static void read_row(sharing *s, qn_text *text, int64_t number) {
    if (!text->pending) qn_text_split_row(text);
    qn_status status = qn_text_status(text);
    if (status == QN_OK) status = s->reader(s->context, number, qn_text_row(text));
    note_fault(s, text->row.status != QN_OK ? qn_text_status(text) : status, text->row.line);
    text->row.status = QN_OK;
    qn_buffer_cut(&text->row.fault, 0);
}

/* The fault that one reader of all rows would have met. */
static qn_status first_fault(const sharing *s) {
    const int64_t line = s->status != QN_OK ? s->fault_line : INT64_MAX;
    const bool first = !s->comm || qn_comm_reduce_i64(s->comm, QN_OP_MIN, line) == line;
    const bool failed = first && s->status != QN_OK;
    return qn_share_status(s->comm,
                           failed ? qn_fail(s->status, "%s", qn_buffer_text(&s->fault)) : QN_OK);
}

/* ---- From rank 0's stream: all ranks see each line, and take turns to parse ---- */

static void deal_rows(sharing *s, qn_text *text, int64_t last) {
    for (; s->found < last && (text->pending || qn_text_find_row(text)); s->found++) {
        if (s->status == QN_OK && s->found % s->ranks == s->rank) read_row(s, text, s->found);
        text->pending = false;
        if (s->ranks == 1 && s->status != QN_OK) break;
    }
    note_fault(s, qn_text_status(text), text->row.line);
    text->row.status = QN_OK;
    qn_buffer_cut(&text->row.fault, 0);
}

/* ---- From a plain file that every rank can open: each reads only its own bytes ---- */

typedef struct {
    qn_text text; /* of this rank alone */
    int file;
    int64_t size, stop;
} part;

static qn_status fill_from_part(qn_text *text, int64_t *bytes) {
    const part *p = (const part *)text;
    const int64_t wanted = QN_MIN(p->stop - text->offset, QN_TEXT_BLOCK_BYTES);
    for (*bytes = 0; *bytes < wanted;) {
        const ssize_t count =
            pread(p->file, text->block + *bytes, (size_t)(wanted - *bytes), text->offset + *bytes);
        if (count < 0 && errno == EINTR) continue;
        if (count <= 0)
            return qn_fail(QN_SYSTEM_FAILED, "cannot read %s: %s", text->name,
                           count < 0 ? strerror(errno) : "it shrank meanwhile");
        *bytes += count;
    }
    return QN_OK;
}

static void move_to(qn_text *text, int64_t offset, int64_t lines_before) {
    text->at = text->end = text->block;
    text->offset = offset;
    text->last_block = text->after_return = false;
    text->row.line = lines_before;
}

static int64_t position(const qn_text *text) {
    return text->offset - (text->end - text->at);
}

/* The file may be packed, a pipe, or on a disk of rank 0's node, where others find none by that
 * name or a different one. */
static bool open_everywhere(const qn_text *text, part *p) {
    struct stat found;
    int64_t facts[3] = {-1, 0, 0}, roots[3];
    if (text->is_named && (!text->file || gzdirect(text->file)) && stat(text->name, &found) == 0 &&
        S_ISREG(found.st_mode))
        p->file = open(text->name, O_RDONLY | O_CLOEXEC);
    if (p->file >= 0 && fstat(p->file, &found) == 0 &&
        (p->text.block = malloc(QN_TEXT_BLOCK_BYTES))) {
        facts[0] = p->size = found.st_size;
        facts[1] = found.st_mtim.tv_sec;
        facts[2] = found.st_mtim.tv_nsec;
    }
    memcpy(roots, facts, sizeof roots);
    qn_comm_broadcast(text->comm, 0, roots, sizeof roots);
    return !qn_comm_any(text->comm,
                        facts[0] < text->offset || memcmp(facts, roots, sizeof roots) != 0);
}

/* Passes a line, and says whether it has words. It judges no byte, since the line may lie beyond
 * the rows that are wanted. */
static bool pass_line(qn_text *text) {
    bool decided = false, has_words = false;
    while (qn_text_has_bytes(text)) {
        const char *at = text->at;
        for (; at < text->end && *at != '\n' && *at != '\r'; at++) {
            if (decided || (*at != '\0' && strchr(QN_BLANKS, *at))) continue;
            decided = true;
            has_words = *at != '#';
        }
        text->at = at;
        if (at == text->end) continue;
        text->after_return = *text->at++ == '\r';
        break;
    }
    qn_text_finish_line(text);
    return has_words;
}

/* The whole lines that start in a rank's share of some bytes. */
typedef struct {
    qn_span bytes;
    int64_t lines, rows;
} survey;

/* `whole` starts at a line. The survey ends early at a row that would be one more than `most`. */
static survey survey_share(sharing *s, part *p, qn_span whole, int64_t most) {
    qn_text *text = &p->text;
    const qn_span share = qn_even_share(whole.end - whole.begin, s->rank, s->ranks);
    p->stop = whole.end;
    move_to(text, whole.begin + share.begin - (share.begin > 0), 0);
    if (share.begin > 0) pass_line(text);
    survey found = {.bytes = {position(text), position(text)}};
    while (found.bytes.end < whole.begin + share.end && qn_text_has_bytes(text)) {
        const bool is_row = pass_line(text);
        if (is_row && found.rows == most) break;
        found = (survey){{found.bytes.begin, position(text)}, found.lines + 1, found.rows + is_row};
    }
    note_fault(s, qn_text_status(text), 0);
    return found;
}

/* Where the first row after the wanted ones starts, or else the end of the file. */
static int64_t find_end(sharing *s, part *p, int64_t start) {
    const qn_span rest = {start, p->size};
    const int64_t rows = survey_share(s, p, rest, INT64_MAX).rows;
    const int64_t left = s->wanted - s->found - qn_comm_offset(s->comm, rows, NULL);
    const bool is_here = left >= 0 && left < rows;
    return qn_comm_reduce_i64(s->comm, QN_OP_MIN,
                              is_here ? survey_share(s, p, rest, left).bytes.end : p->size);
}

static void read_own_bytes(sharing *s, qn_text *text, part *p) {
    const qn_span whole = {position(text), find_end(s, p, position(text))};
    const survey mine = survey_share(s, p, whole, INT64_MAX);
    int64_t lines, rows, number = s->found + qn_comm_offset(s->comm, mine.rows, &rows);
    p->stop = mine.bytes.end;
    move_to(&p->text, mine.bytes.begin,
            text->row.line + qn_comm_offset(s->comm, mine.lines, &lines));
    while (s->status == QN_OK && qn_text_find_row(&p->text)) read_row(s, &p->text, number++);
    note_fault(s, qn_text_status(&p->text), p->text.row.line);

    s->found += rows;
    move_to(text, whole.end, text->row.line + lines);
    if (text->file && gzseek(text->file, whole.end, SEEK_SET) != whole.end)
        note_fault(s, qn_fail(QN_SYSTEM_FAILED, "cannot read %s: %s", text->name, strerror(errno)),
                   text->row.line);
}

/* Does nothing where the stream must serve. */
static void read_in_parts(sharing *s, qn_text *text) {
    part p = {.text = {.fill = fill_from_part,
                       .name = text->name,
                       .row = {.file = text->name, .command = ""}},
              .file = -1};
    qn_text_finish_line(text);
    if (text->row.status == QN_OK && open_everywhere(text, &p)) read_own_bytes(s, text, &p);
    if (p.file >= 0) close(p.file);
    qn_text_free_buffers(&p.text);
}

qn_status qn_text_share_rows(qn_text *text, int64_t rows, qn_row_reader *reader, void *context,
                             int64_t *found) {
    *found = 0;
    QN_TRY(qn_text_status(text));
    sharing s = {.comm = text->comm,
                 .rank = text->comm ? qn_comm_rank(text->comm) : 0,
                 .ranks = text->comm ? qn_comm_size(text->comm) : 1,
                 .reader = reader,
                 .context = context,
                 .wanted = rows};
    if (text->pending) deal_rows(&s, text, QN_MIN(rows, 1));
    if (s.ranks > 1 && s.found < rows && !text->last_block) read_in_parts(&s, text);
    deal_rows(&s, text, rows);
    qn_text_keep_fault(text, first_fault(&s));
    qn_buffer_free(&s.fault);
    if (rows > 0) text->row.count = 0; /* the ranks differ in the row that they could unread */
    *found = s.found;
    return qn_text_status(text);
}
