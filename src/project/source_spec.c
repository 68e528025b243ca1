#include "project/source_spec.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/fs.h"
#include "base/process.h"

enum {
    LONGEST_PASSWORD = 4096
};

static const char *const dialect_names[] = { [DIALECT_STANDARD] = "standard",
                                             [DIALECT_SQLITE] = "sqlite",
                                             [DIALECT_MYSQL] = "mysql",
                                             [DIALECT_SQLSERVER] = "sqlserver",
                                             NULL };
static const char *const tls_modes[] = { "preferred", "off", "required", "verify", NULL };

static const struct key tls_keys[] = {
    { "mode", KEY_CHOICE, offsetof(struct tls_spec, mode), .choices = tls_modes },
    { "ca", KEY_TEXT, .offset = offsetof(struct tls_spec, ca) },
    { "cert", KEY_TEXT, .offset = offsetof(struct tls_spec, cert) },
    { "key", KEY_TEXT, .offset = offsetof(struct tls_spec, key) },
    { 0 },
};

#define AT(field) .offset = offsetof(struct source_spec, field)

const struct key source_keys[] = {
    { "url", KEY_TEXT, AT(url) },
    { "shards", KEY_PAIRS, AT(shards) },
    { "password_env", KEY_TEXT, AT(password_env) },
    { "password_file", KEY_TEXT, AT(password_file) },
    { "defaults_file", KEY_TEXT, AT(defaults_file) },
    { "socket", KEY_TEXT, AT(socket) },
    { "tls", KEY_MAP, AT(tls), .keys = tls_keys },
    { "driver", KEY_TEXT, AT(driver) },
    { "dialect", KEY_CHOICE, AT(dialect), .choices = dialect_names },
    { "connections", KEY_NUMBER, AT(connections) },
    { "retries", KEY_NUMBER, AT(retries) },
    { "timeout", KEY_PERIOD, AT(timeout) },
    { "rows_per_second", KEY_NUMBER, AT(rows_per_second) },
    { "pause_above", KEY_NUMBER, AT(pause_above) },
    { 0 },
};

/* The text from `start` to `end` with %XX decoded; NULL if it is empty. */
static const char *
url_part(struct arena *arena, const char *start, const char *end)
{
    struct text out = { .arena = arena };

    for (const char *at = start; at < end; at++) {
        char byte = *at;

        if (byte == '%' && end - at > 2 && isxdigit((unsigned char)at[1]) &&
            isxdigit((unsigned char)at[2])) {
            byte = (char)strtol((char[]){ at[1], at[2], '\0' }, NULL, 16);
            at += 2;
        }
        text_add_bytes(&out, &byte, 1);
    }
    return out.data;
}

static int
parse_address(struct arena *arena, const char *start, const char *end, struct endpoint *endpoint,
              struct error *err)
{
    const char *bracket = *start == '[' ? memchr(start, ']', (size_t)(end - start)) : NULL;
    const char *host_end = bracket ? bracket : start;
    const char *colon = memchr(host_end, ':', (size_t)(end - host_end));
    int64_t port = 0;

    endpoint->host =
        bracket ? url_part(arena, start + 1, bracket) : url_part(arena, start, colon ? colon : end);
    if (colon && (!text_to_int(url_part(arena, colon + 1, end), &port) || port < 1 || port > 65535))
        return error_usage(err, "the URL's port is not a number from 1 to 65535");
    endpoint->port = (int)port;
    return 0;
}

static int
parse_options(struct arena *arena, const char *root, const char *options, struct endpoint *endpoint,
              struct error *err)
{
    struct strings list = strings_split(arena, options, '&');

    FOR_EACH (option, &list) {
        const char *end = *option + strlen(*option);

        if (!text_starts_with(*option, "socket=") ||
            !(endpoint->socket = url_part(arena, *option + strlen("socket="), end))) {
            error_usage(err, "the URL has the option \"%.*s\"; only socket=PATH is known",
                        (int)strcspn(*option, "="), *option);
            return error_hint(err, "TLS and passwords have keys of their own: see granary.yaml(5)");
        }
        endpoint->socket = path_join(arena, root, endpoint->socket);
    }
    return 0;
}

/* [user[:password]@]host[:port]/database[?socket=PATH] */
static int
parse_server(struct arena *arena, const char *root, const char *rest, struct endpoint *endpoint,
             const char **password, struct error *err)
{
    const char *at_sign = strrchr(rest, '@');
    const char *kind = endpoint->product ? endpoint->product : endpoint->scheme;
    const char *address = at_sign ? at_sign + 1 : rest;
    const char *options = strchrnul(address, '?');
    const char *slash = address + strcspn(address, "/?");

    if (at_sign) {
        const char *colon = memchr(rest, ':', (size_t)(at_sign - rest));

        if (rest + strcspn(rest, "/?") < (colon ? colon : at_sign)) {
            error_usage(err, "the URL has an @ after its host");
            return error_hint(err, "in a name, write @ as %%40; a password has keys of its own");
        }
        endpoint->user = url_part(arena, rest, colon ? colon : at_sign);
        if (colon && !password) {
            error_usage(err, "the URL holds a password");
            return error_hint(err,
                              "take it out, and use password_env, password_file or defaults_file");
        }
        if (colon)
            *password = url_part(arena, colon + 1, at_sign);
    }
    if (parse_address(arena, address, slash, endpoint, err) < 0 ||
        parse_options(arena, root, *options ? options + 1 : "", endpoint, err) < 0)
        return -1;
    endpoint->database = *slash == '/' ? url_part(arena, slash + 1, options) : NULL;
    if (!endpoint->database) {
        error_usage(err, "the URL names no database");
        return error_hint(err, "write it as %s://user@host:port/database", kind);
    }
    endpoint->label = arena_printf(arena, "%s://%s%s%s", kind, endpoint->user ? endpoint->user : "",
                                   endpoint->user ? "@" : "", address);
    return 0;
}

/* odbc:NAME for a data source of odbc.ini, or odbc:KEY=VALUE;... */
static int
parse_connection_string(struct arena *arena, const char *url, struct endpoint *endpoint,
                        struct error *err)
{
    const char *text = strchr(url, ':') + 1;

    if (text_has_word(text, "pwd") || text_has_word(text, "password")) {
        error_usage(err, "the URL holds a password");
        return error_hint(err, "take it out, and use password_env or password_file");
    }
    endpoint->database = strchr(text, '=') ? text : arena_printf(arena, "DSN=%s", text);
    endpoint->label = url;
    return 0;
}

int
endpoint_parse(struct arena *arena, const char *root, const char *url, struct endpoint *endpoint,
               const char **password, struct error *err)
{
    const char *rest;

    url = text_trim(arena, url);
    url += strncasecmp(url, "jdbc:", 5) == 0 ? 5 : 0;
    rest = strchrnul(url, ':');
    *endpoint = (struct endpoint){ .scheme = text_lower(
                                       arena, arena_strndup(arena, url, (size_t)(rest - url))) };
    if (text_equal(endpoint->scheme, "mariadb"))
        endpoint->scheme = "mysql";
    if (text_equal(endpoint->scheme, "postgresql") || text_equal(endpoint->scheme, "postgres"))
        endpoint->product = "postgresql";
    if (text_equal(endpoint->scheme, "sqlserver") || text_equal(endpoint->scheme, "mssql"))
        endpoint->product = "sqlserver";
    if (text_equal(endpoint->scheme, "odbc") && *rest && rest[1])
        return parse_connection_string(arena, url, endpoint, err);
    if (endpoint->product)
        endpoint->scheme = "odbc";
    if (endpoint->product && strchr(strrchr(rest, '@') ? strrchr(rest, '@') : rest, ';')) {
        error_usage(err, "the URL has options after a semicolon");
        return error_hint(err, "write it as %s://user@host:port/database", endpoint->product);
    }
    if ((endpoint->product || text_equal(endpoint->scheme, "mysql")) &&
        text_starts_with(rest, "://"))
        return parse_server(arena, root, rest + 3, endpoint, password, err);
    if (text_equal(endpoint->scheme, "sqlite") && *rest && rest[1]) {
        endpoint->database = path_join(arena, root, rest + (text_starts_with(rest, "://") ? 3 : 1));
        endpoint->label = url;
        return 0;
    }
    error_usage(err, "the URL is of no known kind");
    return error_hint(
        err,
        "write mysql://user@host:port/database, the same with postgresql or sqlserver, sqlite:path/to/file.db or odbc:DSN");
}

enum dialect
endpoint_dialect(const struct endpoint *endpoint)
{
    if (text_equal(endpoint->scheme, "odbc"))
        return text_equal(endpoint->product, "sqlserver") ? DIALECT_SQLSERVER : DIALECT_STANDARD;
    return text_equal(endpoint->scheme, "mysql") ? DIALECT_MYSQL : DIALECT_SQLITE;
}

int
source_password(struct arena *arena, const struct source_spec *source, const char **password,
                struct error *err)
{
    struct text content = { .arena = arena };

    *password = source->password;
    if (source->password_env && !(*password = getenv(source->password_env)))
        return error_usage(err, "login: source %s takes its password from $%s, which is not set",
                           source->name, source->password_env);
    if (!source->password_file)
        return 0;
    if (fs_read(source->password_file, LONGEST_PASSWORD, &content, err) < 0) {
        err->kind = ERROR_USAGE;
        return error_add_context(err, "login: source %s", source->name);
    }
    *password = arena_strndup(arena, text_get(&content), strcspn(text_get(&content), "\r\n"));
    return 0;
}

static int
add_endpoint(struct arena *arena, const char *root, struct source_spec *source, const char *url,
             const char *shard, struct error *err)
{
    struct endpoint endpoint;

    if (endpoint_parse(arena, root, url, &endpoint, NULL, err) < 0)
        return -1;
    if (source->endpoints.count &&
        (!text_equal(endpoint.scheme, source->endpoints.items[0].scheme) ||
         !text_equal(endpoint.product, source->endpoints.items[0].product)))
        return error_usage(err, "the shards are of different kinds");
    endpoint.source = source;
    endpoint.shard = shard;
    if (!endpoint.socket)
        endpoint.socket = source->socket;
    FOR_EACH (other, &source->endpoints)
        if (text_equal(other->label, endpoint.label) && text_equal(other->socket, endpoint.socket))
            return error_usage(err, "the shard %s is listed twice", endpoint.label);
    ARRAY_PUSH(arena, &source->endpoints, endpoint);
    return 0;
}

/* An unnamed shard is called by what it is, not by its place in the list, which may change. */
static const char *
default_shard_name(struct arena *arena, const struct endpoint *endpoint)
{
    if (!endpoint->product && !text_equal(endpoint->scheme, "mysql"))
        return strchr(endpoint->label, ':') + 1;
    return arena_printf(
        arena, "%s%s/%s", endpoint->host ? endpoint->host : "localhost",
        endpoint->port && endpoint->port != 3306 ? arena_printf(arena, ":%d", endpoint->port) : "",
        endpoint->database);
}

static int
add_endpoints(struct arena *arena, const char *root, struct source_spec *source, struct error *err)
{
    if (!source->url == !source->shards.count)
        return error_usage(err, "give either `url` or `shards`");
    if (source->url)
        return add_endpoint(arena, root, source, source->url, NULL, err);
    FOR_EACH (shard, &source->shards) {
        struct endpoint *added;

        if (add_endpoint(arena, root, source, shard->value ? shard->value : shard->name,
                         shard->name, err) < 0)
            return -1;
        added = &source->endpoints.items[source->endpoints.count - 1];
        if (!shard->value)
            added->shard = default_shard_name(arena, added);
    }
    return 0;
}

/* Refuses the keys that this kind of source would do nothing with. */
static int
settle_kind(const struct node *node, struct source_spec *source, struct error *err)
{
    const struct endpoint *first = &source->endpoints.items[0];
    bool is_odbc = text_equal(first->scheme, "odbc");
    bool is_string = is_odbc && !first->product;
    const struct {
        const char *key;
        bool is_idle;
    } keys[] = {
        { "driver", !first->product }, { "dialect", !is_string }, { "tls", is_string },
        { "defaults_file", is_odbc },  { "socket", is_odbc },     { "pause_above", is_odbc },
    };

    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (keys[i].is_idle && node_get(node, keys[i].key))
            return node_fail(node_get(node, keys[i].key), err, "%s: `%s` has no meaning for %s",
                             source->name, keys[i].key, first->label);
    if (is_odbc && first->socket)
        return node_fail(node, err, "%s: an ODBC source takes no socket", source->name);
    if (!is_string)
        source->dialect = endpoint_dialect(first);
    return 0;
}

int
source_spec_read(struct key_context *context, const char *root, const struct node *node,
                 struct source_spec *source, struct error *err)
{
    const char **paths[] = { &source->password_file, &source->defaults_file, &source->socket,
                             &source->tls.ca,        &source->tls.cert,      &source->tls.key };

    *source = (struct source_spec){ .name = node->key, .retries = 3, .timeout.seconds = 3600 };
    if (node->kind == NODE_TEXT)
        source->url = node->text;
    else if (keys_apply(context, node, source_keys, source, err) < 0)
        return -1;
    for (size_t i = 0; i < COUNT_OF(paths); i++)
        if (*paths[i] && text_starts_with(*paths[i], "~/") && getenv("HOME"))
            *paths[i] = path_join(context->arena, getenv("HOME"), *paths[i] + 2);
        else if (*paths[i])
            *paths[i] = path_join(context->arena, root, *paths[i]);
    process_withhold(source->password_env); /* it may come from a variable, or an imported job */
    process_withhold("MYSQL_PWD");          /* which the client library falls back on */
    if (source->tls.ca && !node_get(node_get(node, "tls"), "mode"))
        source->tls.mode = TLS_VERIFY;
    if (source->password_env && source->password_file)
        return node_fail(node, err, "%s: give one of `password_env` and `password_file`",
                         source->name);
    if (add_endpoints(context->arena, root, source, err) < 0) {
        error_add_context(err, "%s", source->name);
        return node_blame(node, err);
    }
    return settle_kind(node, source, err);
}
