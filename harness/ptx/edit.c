#include "ptx/edit.h"

#include "base/text.h"

void edits_replace(struct edits *edits, struct span old, const char *replacement)
{
    LIST_PUSH(edits->arena, &edits->list, (struct edit){old, replacement, edits->list.count});
}

void edits_insert(struct edits *edits, const char *at, const char *insertion)
{
    edits_replace(edits, (struct span){at, 0}, insertion);
}

static int compare_edits(const void *left, const void *right)
{
    const struct edit *a = left, *b = right;
    if (a->old.at != b->old.at)
        return a->old.at < b->old.at ? -1 : 1;
    if (a->old.length != b->old.length)
        return a->old.length < b->old.length ? -1 : 1;
    return (a->order > b->order) - (a->order < b->order);
}

struct span edits_apply(struct edits *edits, struct span text)
{
    LIST_SORT(&edits->list, compare_edits);
    struct text edited = {.arena = edits->arena};
    const char *done = text.at;
    LIST_EACH (edit, &edits->list) {
        if (edit->old.at < text.at || edit->old.at > span_end(text))
            continue;
        if (edit->old.at > done)
            text_add(&edited, span_between(done, edit->old.at));
        text_add(&edited, span_of(edit->replacement));
        if (span_end(edit->old) > done)
            done = span_end(edit->old);
    }
    text_add(&edited, span_between(done, span_end(text)));
    return text_span(&edited);
}
