/*
 * plan.h - what a run will do to one table. The rules on dates and reruns all live in plan*.c.
 *
 * R1  A finished extract from a source is not read again unless that is asked for.
 * R2  The past is never invented: a date is loaded only if the input can reproduce it.
 * R3  A table that holds only the present never moves back.
 * R4  What derives from rows that have changed is stale, and is built again.
 */
#ifndef GRANARY_RUN_PLAN_H
#define GRANARY_RUN_PLAN_H

#include "load/load.h"
#include "run/request.h"

/* One commit. */
struct step {
    const char *action; /* for people */
    day_t date;
    struct slice slice;
    struct day_range days; /* those that it loads; may be empty */
    struct day_ranges replay;
    struct revision revision;
    bool whole, skips_key_scan, repairs;
    int64_t expected; /* rows, as an estimate; -1 if unknown */
};

struct plan {
    day_t date;
    struct {
        ARRAY_OF(struct step);
    } steps;
    struct spans marks;  /* set with the first commit, in this order, without reading anything */
    struct input *input; /* opened while planning, or NULL */
    const char *note;    /* why there is nothing to do */
    const char *series;  /* a backfill that can be resumed */
    int64_t seen; /* the upstream commit that the table is in step with afterwards; 0: as it was */
    bool is_parallel;     /* the steps may be read at the same time */
    bool shares_read;     /* one read serves them all */
    bool goes_on;         /* a step that fails does not stop the later ones */
    struct error refusal; /* if `kind` is set: why the plan stops short of what was asked */
};

/* `job` has the table's whole state, and the plan lives in its arena. */
int plan_table(struct job *job, const struct request *request, day_t date, struct plan *plan,
               struct error *err);
/* The business dates for which a diff or a repair compares the table with its input. */
int plan_compared_dates(struct job *job, day_t date, struct day_range days,
                        struct day_ranges *dates, struct error *err);
/* Opens the load's input as a diff sees it: for a table that each date adds to, all dates' rows. */
int plan_compared_input(struct load *load, struct error *err);

/* For plan*.c. */
struct planner {
    struct job *job;
    struct arena *arena;
    const struct table_spec *spec;
    const struct table_state *state;
    const struct request *request;
    struct plan *plan;
    day_t date, today;
    bool catches_up; /* no date was given */
    bool is_redefined;
};

struct step *planner_add_step(struct planner *planner, const char *action, day_t date,
                              struct day_range days);
void planner_mark(struct planner *planner, const struct day_ranges *days, enum span_kind kind);
/* Whether the date fell due over half a day ago, and a later one has ended since. */
bool planner_is_late(const struct planner *planner);
int planner_open_input(struct planner *planner, struct error *err);
/* What the backfill being planned has committed already, if it was cut short. */
int planner_resume(struct planner *planner, struct day_ranges *done, struct error *err);

int plan_ranged(struct planner *planner, struct error *err);
int plan_ranged_backfill(struct planner *planner, struct error *err);
int plan_dated(struct planner *planner, struct error *err);
/* For a table that is not derived, and loads these passed dates. Has no dates if none matter. */
int plan_revision(struct planner *planner, const struct day_ranges *dates,
                  struct revision *revision, struct error *err);

#endif
