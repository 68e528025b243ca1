#include "project/project.h"

#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/fs.h"
#include "base/process.h"
#include "base/workers.h"
#include "project/pipeline.h"

struct written {
    struct project project;
    const struct node *sources, *alerts, *hadoop, *read_earlier;
};

#define AT(field) .offset = offsetof(struct written, field)

const struct key project_keys[] = {
    { "warehouse", KEY_TEXT, AT(project.warehouse) },
    { "timezone", KEY_TEXT, AT(project.timezone) },
    { "workers", KEY_NUMBER, AT(project.workers) },
    { "memory", KEY_TEXT, AT(project.memory) },
    { "undo_window", KEY_PERIOD, AT(project.undo_window) },
    { "log_retention", KEY_PERIOD, AT(project.log_retention) },
    { "overdue_after", KEY_PERIOD, AT(project.overdue_after) },
    { "sources", KEY_NODE, AT(sources), .keys = source_keys },
    { "alerts", KEY_NODE, AT(alerts), .keys = alert_keys },
    { "hadoop", KEY_NODE, AT(hadoop), .keys = hadoop_keys },
    { "engine", KEY_CHOICE, AT(project.engine), .choices = engine_names },
    { "vars", KEY_NODE, AT(read_earlier) },
    { "environments", KEY_NODE, AT(read_earlier) },
    { 0 },
};

bool
project_exists(const char *folder)
{
    struct arena *arena = arena_new();
    bool exists = fs_exists(path_join(arena, folder, PROJECT_CONF));

    arena_free(arena);
    return exists;
}

/* As written, in every environment. A name made with a variable is withheld once it is read. */
static void
withhold_secrets(const struct node *node)
{
    FOR_EACH (child, &node->children)
        if ((*child)->kind == NODE_TEXT &&
            (name_equal((*child)->key, "password_env") || name_equal((*child)->key, "webhook_env")))
            process_withhold((*child)->text);
        else
            withhold_secrets(*child);
}

static int
apply_environment(struct project *project, struct node **conf, struct error *err)
{
    const struct node *environments = node_get(*conf, "environments");
    const struct node *chosen;
    struct strings names = { 0 };

    withhold_secrets(*conf);
    if (!project->environment)
        return 0;
    chosen = node_get(environments, project->environment);
    if (chosen) {
        *conf = chosen->kind == NODE_NULL ? *conf : node_merge(project->arena, *conf, chosen, true);
        return 0;
    }
    if (environments && environments->kind == NODE_MAP)
        FOR_EACH (each, &environments->children)
            ARRAY_PUSH(project->arena, &names, (*each)->key);
    error_usage(err, PROJECT_CONF " has no environment \"%s\"", project->environment);
    return error_suggest(err, project->environment, &names);
}

static int
collect_variables(struct project *project, const struct node *vars, const struct pairs *given,
                  struct error *err)
{
    struct arena *arena = project->arena;

    if (vars && vars->kind != NODE_MAP && vars->kind != NODE_NULL)
        return node_fail(vars, err, "`vars` must be a map of names and values");
    if (vars)
        FOR_EACH (each, &vars->children) {
            if (!(*each)->text)
                return node_fail(*each, err, "%s: expected one value", (*each)->key);
            ARRAY_PUSH(arena, &project->variables, (struct pair){ (*each)->key, (*each)->text });
        }
    FOR_EACH (pair, given)
        ARRAY_PUSH(
            arena, &project->variables,
            (struct pair){ arena_strdup(arena, pair->name), arena_strdup(arena, pair->value) });
    FOR_EACH (pair, &project->variables)
        if (variable_is_built_in(pair->name)) {
            error_usage(err, "${%s} comes from the business date and cannot be set", pair->name);
            return error_hint(err, "use --date");
        }
    return 0;
}

static int
read_sources(struct project *project, struct key_context *context, const struct node *map,
             struct error *err)
{
    if (map->kind != NODE_MAP)
        return node_fail(map, err, "`sources` must be a map of names, each with a `url`");
    project->sources.items =
        arena_alloc(project->arena, map->children.count * sizeof(struct source_spec));
    FOR_EACH (entry, &map->children) {
        if (strchr((*entry)->key, '.'))
            return node_fail(*entry, err, "a source's name cannot hold a dot");
        if (source_spec_read(context, project->root, *entry,
                             &project->sources.items[project->sources.count++], err) < 0)
            return -1;
    }
    return 0;
}

/* Each of these would make a folder with a strange name inside the project. */
static int
check_warehouse(const char *path, struct error *err)
{
    if (strstr(path, "://")) {
        error_usage(err, "`warehouse` must be a folder on this machine, not a URL");
        return error_hint(err, "to copy tables to HDFS or S3, set `location` under `hadoop`");
    }
    if (!*path || *path == '~' || *path == '$') {
        error_usage(err, "`warehouse` must be a folder's path, and no shell reads \"%s\"", path);
        return error_hint(err, "write it in full, or from the project's folder");
    }
    return 0;
}

/* DuckDB would refuse it too, but only when a load starts. */
static bool
is_size(struct arena *arena, const char *text)
{
    struct strings units = strings_split(arena, "K KB KiB M MB MiB G GB GiB T TB TiB", ' ');
    const char *unit = text + strspn(text, "0123456789.");

    return strtod(text, NULL) > 0 && strings_find(&units, text_trim(arena, unit)) >= 0;
}

static int
check_settings(const struct project *project, const struct node *conf, struct error *err)
{
    if (check_warehouse(project->warehouse, err) < 0)
        return node_blame(node_get(conf, "warehouse"), err);
    if (project->workers < 1 || project->workers > 256)
        return node_fail(node_get(conf, "workers"), err, "`workers` must be from 1 to 256");
    if (!is_size(project->arena, project->memory))
        return node_fail(node_get(conf, "memory"), err,
                         "`memory` must be a size with its unit, such as 512MB or 4GB");
    return 0;
}

static int
read_conf(struct project *project, const struct project_options *options, struct error *err)
{
    struct key_context context = { .arena = project->arena, .variables = &project->variables };
    struct written written = { 0 };
    struct node *conf;

    if (node_read(project->arena, path_join(project->arena, project->root, PROJECT_CONF),
                  PROJECT_CONF, &conf, err) < 0 ||
        apply_environment(project, &conf, err) < 0 ||
        collect_variables(project, node_get(conf, "vars"), &options->variables, err) < 0)
        return -1;
    written.project = *project;
    if (keys_apply(&context, conf, project_keys, &written, err) < 0)
        return -1;
    *project = written.project;
    if (check_settings(project, conf, err) < 0)
        return -1;
    project->warehouse = path_join(project->arena, project->root, project->warehouse);
    if (zone_select(project->timezone, err) < 0)
        return project->timezone ? node_blame(node_get(conf, "timezone"), err) : -1;
    if (hadoop_spec_read(&context, project->root, written.hadoop, &project->hadoop, err) < 0)
        return -1;
    if (written.alerts && alert_specs_read(&context, written.alerts, &project->alerts, err) < 0)
        return -1;
    return written.sources ? read_sources(project, &context, written.sources, err) : 0;
}

static int
read_everything(struct project *project, const struct project_options *options, struct error *err)
{
    return read_conf(project, options, err) < 0 ? -1 : pipelines_read(project, err);
}

/* The end of the top-level key that `text` starts with, and of all that is under it. */
static const char *
section_end(const char *text)
{
    do
        text = strchrnul(text, '\n');
    while (*text && *++text && strchr(" \t\r\n#-]}", *text));
    return text;
}

/* A slip under one top-level key does not hide the others. */
static int
read_sound_sections(struct project *project, struct node **conf, struct error *err)
{
    struct arena *arena = project->arena;
    const char *path = path_join(arena, project->root, PROJECT_CONF);
    struct text content = { .arena = arena };

    if (node_read(arena, path, PROJECT_CONF, conf, err) == 0)
        return 0;
    if (fs_read(path, YAML_MAX_BYTES, &content, err) < 0)
        return -1;
    *conf = arena_copy(arena, &(struct node){ .kind = NODE_MAP }, sizeof **conf);
    for (const char *start = text_get(&content), *end; *start; start = end) {
        struct node *section;

        end = section_end(start);
        if (node_parse(arena, start, (size_t)(end - start), PROJECT_CONF, &section, err) == 0 &&
            section && section->kind == NODE_MAP)
            *conf = node_merge(arena, *conf, section, false);
    }
    return 0;
}

static int
read_alerts_alone(struct project *project, const struct project_options *options, struct error *err)
{
    struct key_context context = { .arena = project->arena, .variables = &project->variables };
    const struct node *alerts;
    const struct node *zone;
    struct error ignored; /* the alert is then dated by the machine's zone */
    struct node *conf;

    if (read_sound_sections(project, &conf, err) < 0 ||
        apply_environment(project, &conf, err) < 0 ||
        collect_variables(project, node_get(conf, "vars"), &options->variables, err) < 0)
        return -1;
    zone = node_get(conf, "timezone");
    zone_select(zone ? zone->text : NULL, &ignored);
    alerts = node_get(conf, "alerts");
    return alerts && alerts->kind != NODE_NULL
               ? alert_specs_read(&context, alerts, &project->alerts, err)
               : 0;
}

typedef int project_reader(struct project *project, const struct project_options *options,
                           struct error *err);

static int
load_with(project_reader *reader, const struct project_options *options, struct project **project,
          struct error *err)
{
    char *root = project_exists(options->folder) ? realpath(options->folder, NULL) : NULL;
    struct arena *arena;
    struct project *loaded;

    if (!root) {
        error_usage(err, "%s is not a granary project: it has no " PROJECT_CONF,
                    text_equal(options->folder, ".") ? "this folder" : options->folder);
        return error_hint(
            err,
            "name one with -C DIR, or make one with `granary demo DIR` or `granary init --from URL`");
    }
    arena = arena_new();
    loaded = arena_alloc(arena, sizeof *loaded);
    *loaded = (struct project){
        .arena = arena,
        .root = arena_strdup(arena, root),
        .environment = arena_strdup(arena, options->environment),
        .warehouse = "warehouse",
        .memory = "1GB",
        .workers = (int64_t)MIN_OF(workers_available(), 8),
        .undo_window.seconds = INT64_C(7) * 86400,
        .log_retention.seconds = INT64_C(90) * 86400,
        .overdue_after.seconds = INT64_C(6) * 3600,
    };
    free(root);
    if (reader(loaded, options, err) < 0) {
        arena_free(arena);
        return -1;
    }
    *project = loaded;
    return 0;
}

int
project_load(const struct project_options *options, struct project **project, struct error *err)
{
    return load_with(read_everything, options, project, err);
}

int
project_load_alerts(const struct project_options *options, struct project **project,
                    struct error *err)
{
    return load_with(read_alerts_alone, options, project, err);
}

void
project_free(struct project *project)
{
    if (project)
        arena_free(project->arena);
}

static int
compare_name(const void *name, const void *spec)
{
    return strcasecmp(name, (*(struct table_spec *const *)spec)->name);
}

struct table_spec *
project_table(const struct project *project, const char *name)
{
    struct table_spec **found = project->tables.count
                                    ? bsearch(name, project->tables.items, project->tables.count,
                                              sizeof(struct table_spec *), compare_name)
                                    : NULL;

    return found ? *found : NULL;
}

int
project_require_table(const struct project *project, const char *name,
                      const struct table_spec **spec, struct error *err)
{
    struct strings names = { 0 };

    *spec = project_table(project, name);
    if (*spec)
        return 0;
    FOR_EACH (each, &project->tables)
        ARRAY_PUSH(project->arena, &names, (*each)->name);
    error_usage(err, "the project has no table \"%s\"", name);
    error_suggest(err, name, &names);
    return -1;
}

const struct source_spec *
project_source(const struct project *project, const char *name)
{
    FOR_EACH (source, &project->sources)
        if (name_equal(source->name, name))
            return source;
    return NULL;
}

int
project_expand(const struct project *project, struct arena *arena, const char *sql,
               enum dialect dialect, day_t date, const char **expanded, struct error *err)
{
    struct expansion expansion = {
        .variables = &project->variables, .date = date, .is_sql = true, .dialect = dialect
    };

    return variables_expand(arena, sql, &expansion, expanded, err);
}
