/* Deck files: finding them, holding them, and joining their lines into commands. */
#include "interpreter.h"
#include "root.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool exists_beside(const char *deck, const char *name, char path[QN_PATH_LIMIT]) {
    const char *slash = strrchr(deck, '/');
    const int folder = slash && name[0] != '/' ? (int)(slash - deck) + 1 : 0;
    return snprintf(path, QN_PATH_LIMIT, "%.*s%s", folder, deck, name) < QN_PATH_LIMIT &&
           access(path, F_OK) == 0;
}

bool qn_deck_locate(qn_deck *deck, const char *name, char path[QN_PATH_LIMIT]) {
    char found[QN_PATH_LIMIT] = "";
    if (qn_is_root(deck->comm) && name[0] != '\0') {
        bool exists = exists_beside("", name, found);
        for (int d = deck->depth - 1; d >= 0 && !exists; d--)
            exists = exists_beside(deck->open[d].script->name, name, found);
        if (!exists) found[0] = '\0';
    }
    qn_share_bytes(deck->comm, found, sizeof found);
    if (found[0] != '\0') memcpy(path, found, strlen(found) + 1);
    return found[0] != '\0';
}

qn_status qn_deck_find_as(qn_deck *deck, const char *name, const char *role,
                          char path[QN_PATH_LIMIT]) {
    if (qn_deck_locate(deck, name, path))
        return qn_deck_use_file(deck, path, role, QN_FILE_READ, false);
    return qn_fail(QN_BAD_INPUT,
                   "cannot find the file '%.500s' in the working directory or beside the deck",
                   name);
}

qn_status qn_deck_find(qn_deck *deck, const char *name, char path[QN_PATH_LIMIT]) {
    return qn_deck_find_as(deck, name, deck->input_role, path);
}

qn_status qn_deck_read(qn_deck *deck, const char *name,
                       qn_status (*reader)(void *context, qn_text *text), void *context) {
    char path[QN_PATH_LIMIT];
    qn_text *text = NULL;
    QN_TRY(qn_deck_find(deck, name, path));
    QN_TRY(qn_text_open(deck->comm, path, &text));
    qn_status status = reader(context, text);
    /* The text's own fault came first, and may be what misled the reader. */
    const qn_status fault = qn_text_status(text);
    if (fault != QN_OK)
        status = fault;
    else if (status == QN_BAD_INPUT &&
             !strstr(qn_error_message(), path)) /* else of the whole file */
        status = qn_fail_at(status, path, qn_text_line_number(text));
    qn_text_close(text);
    return status;
}

static qn_status read_lines(qn_text *text, qn_buffer *to) {
    for (const char *line = qn_text_line(text); line; line = qn_text_line(text)) {
        qn_buffer_add(to, line, strlen(line));
        qn_buffer_add(to, "\n", 1);
        if (to->length > QN_DECK_BYTES)
            return qn_text_fail(text, "the deck is longer than the limit of %d MiB",
                                QN_DECK_BYTES >> 20);
    }
    QN_TRY(qn_text_status(text));
    return qn_buffer_status(to);
}

bool qn_same_deck_file(const qn_deck_file *a, const qn_deck_file *b) {
    return strcmp(a->name, b->name) == 0 &&
           strcmp(qn_buffer_text(&a->text), qn_buffer_text(&b->text)) == 0;
}

qn_status qn_deck_file_read(qn_deck *deck, qn_text *text, const qn_deck_file **script) {
    qn_deck_file *fresh = calloc(1, sizeof *fresh);
    if (!fresh) return qn_fail_no_memory();
    fresh->name = strdup(qn_text_name(text));
    const qn_status status = fresh->name ? read_lines(text, &fresh->text) : qn_fail_no_memory();
    if (status != QN_OK) {
        qn_deck_files_free(fresh);
        return status;
    }
    /* A loop may read one file many times. */
    qn_deck_file **link = &deck->scripts;
    while (*link && !qn_same_deck_file(*link, fresh)) link = &(*link)->next;
    if (*link)
        qn_deck_files_free(fresh);
    else
        *link = fresh;
    *script = *link;
    return QN_OK;
}

qn_status qn_deck_file_load(qn_deck *deck, const char *path, const qn_deck_file **script) {
    qn_text *text = NULL;
    QN_TRY(qn_text_open(deck->comm, path, &text));
    const qn_status status = qn_deck_file_read(deck, text, script);
    qn_text_close(text);
    return status;
}

void qn_deck_files_free(qn_deck_file *scripts) {
    while (scripts) {
        qn_deck_file *next = scripts->next;
        qn_buffer_free(&scripts->text);
        free(scripts->name);
        free(scripts);
        scripts = next;
    }
}

bool qn_deck_file_ended(const qn_position *position) {
    return position->offset == position->script->text.length;
}

static bool toggles_triple_quote(const char *line, size_t length) {
    bool toggles = false;
    for (size_t i = 0; i + 3 <= length; i++)
        if (memcmp(line + i, "\"\"\"", 3) == 0) {
            toggles = !toggles;
            i += 2;
        }
    return toggles;
}

qn_status qn_deck_file_next(qn_position *position, qn_buffer *command) {
    qn_buffer_cut(command, 0);
    position->line = position->lines_read + 1;
    bool in_triple_quote = false, continued = true;
    while (continued && !qn_deck_file_ended(position)) {
        const char *line = position->script->text.bytes + position->offset;
        const size_t length = strcspn(line, "\n");
        position->offset += length + 1;
        position->lines_read++;

        size_t trimmed = length;
        while (trimmed > 0 && strchr(QN_BLANKS, line[trimmed - 1])) trimmed--;
        in_triple_quote ^= toggles_triple_quote(line, length);
        const bool ampersand = trimmed > 0 && line[trimmed - 1] == '&';
        continued = ampersand || in_triple_quote;
        qn_buffer_add(command, line, ampersand ? trimmed - 1 : length + in_triple_quote);
        if (command->length > QN_LINE_LIMIT) {
            (void)qn_fail(QN_BAD_INPUT, "the joined lines are longer than the limit of %d bytes",
                          QN_LINE_LIMIT);
            return qn_fail_at(QN_BAD_INPUT, position->script->name, position->line);
        }
    }
    return qn_buffer_status(command);
}

qn_status qn_deck_file_next_words(qn_position *position, qn_args *words) {
    qn_buffer command = {0};
    qn_status status = qn_deck_file_next(position, &command);
    if (status == QN_OK) {
        const char *text = qn_buffer_text(&command);
        status = qn_args_split(words, text, qn_uncommented_length(text), true);
        if (status == QN_BAD_INPUT) status = QN_OK;
    }
    qn_buffer_free(&command);
    return status;
}
