#include <errmsg.h>
#include <fcntl.h>
#include <mysqld_error.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "source/mysql/session.h"

#define NO_HOST ".." /* DNS cannot spell an empty label */

enum {
    CONNECT_TIMEOUT_S = 10
};

int
mysql_explain(MYSQL *handle, const struct endpoint *endpoint, struct error *err)
{
    const char *said = mysql_error(handle);
    const char *where = endpoint->label;

    switch (mysql_errno(handle)) {
    case CR_CONNECTION_ERROR:
    case CR_CONN_HOST_ERROR:
    case CR_UNKNOWN_HOST:
        error_fail(err, "network: cannot reach %s: %s", where, said);
        err->transient = true;
        return error_hint(err, "check the host, the port or socket, and that the server is up");
    case CR_SERVER_GONE_ERROR:
    case CR_SERVER_LOST:
    case ER_SERVER_SHUTDOWN:
    case ER_NET_WRITE_INTERRUPTED:
    case 1927: /* MariaDB: the connection was killed */
        error_fail(err, "network: the connection to %s was lost: %s", where, said);
        err->transient = true;
        return -1;
    case ER_CON_COUNT_ERROR:
    case ER_TOO_MANY_USER_CONNECTIONS:
    case ER_USER_LIMIT_REACHED:
        error_fail(err, "%s has no connection to spare: %s", where, said);
        err->transient = true;
        return error_hint(
            err,
            "lower the source's `connections`, to one under the server's limit: a table with a `cursor` takes one more for a moment");
    case CR_SSL_CONNECTION_ERROR:
        error_fail(err, "TLS: no secure connection to %s: %s", where, said);
        err->transient = strstr(said, "unexpected eof") || strstr(said, "reset by peer");
        return error_hint(err, "check the source's `tls` keys");
    case ER_ACCESS_DENIED_ERROR:
    case ER_HOST_NOT_PRIVILEGED:
    case 1698: /* access denied, with no password */
        error_fail(err, "login: %s refused the user or password: %s", where, said);
        return error_hint(err,
                          "check the URL's user, and password_env, password_file or defaults_file");
    case ER_DBACCESS_DENIED_ERROR:
    case ER_TABLEACCESS_DENIED_ERROR:
    case ER_COLUMNACCESS_DENIED_ERROR:
    case ER_SPECIFIC_ACCESS_DENIED_ERROR:
        error_fail(err, "grant: %s lacks a privilege: %s", where, said);
        return error_hint(err, "check the name, then have SELECT on it granted to this user");
    case ER_BAD_DB_ERROR:
    case ER_BAD_FIELD_ERROR:
    case ER_NO_SUCH_TABLE:
    case ER_PARSE_ERROR:
    case ER_DUP_FIELDNAME:
    case ER_NON_UNIQ_ERROR:
    case ER_SP_DOES_NOT_EXIST:
        return error_usage(err, "%s: %s", where, said);
    default:
        return error_fail(err, "%s: %s", where, said);
    }
}

static int
find_password(struct arena *arena, const struct source_spec *source, const char **password,
              struct error *err)
{
    if (source->defaults_file && access(source->defaults_file, R_OK) < 0) {
        error_errno(err, "login: source %s: cannot read %s", source->name, source->defaults_file);
        err->kind = ERROR_USAGE;
        return -1;
    }
    return source_password(arena, source, password, err);
}

static bool
is_local(const struct endpoint *endpoint)
{
    return endpoint->socket || name_equal(endpoint->host, "localhost") ||
           text_equal(endpoint->host, "::1") ||
           (endpoint->host && text_starts_with(endpoint->host, "127."));
}

/* The two client libraries differ in how they are told about TLS, and in what they do unasked. */
#ifdef LIBMARIADB

static void
set_tls_mode(MYSQL *handle, enum tls_mode mode)
{
    mysql_options(handle, MYSQL_OPT_SSL_ENFORCE, &(my_bool){ (my_bool)(mode != TLS_OFF) });
    mysql_options(handle, MYSQL_OPT_SSL_VERIFY_SERVER_CERT,
                  &(my_bool){ (my_bool)(mode == TLS_VERIFY) });
}

static bool
is_set_to_verify(MYSQL *handle)
{
    my_bool verifies = 0;

    mysql_get_option(handle, MYSQL_OPT_SSL_VERIFY_SERVER_CERT, &verifies);
    return verifies;
}

/* A new session would lack the old one's settings and snapshot. */
static void
forbid_reconnecting(MYSQL *handle)
{
    mysql_options(handle, MYSQL_OPT_RECONNECT, &(my_bool){ 0 });
}

#else

static void
set_tls_mode(MYSQL *handle, enum tls_mode mode)
{
    unsigned own = mode == TLS_OFF      ? SSL_MODE_DISABLED
                   : mode == TLS_VERIFY ? SSL_MODE_VERIFY_IDENTITY
                                        : SSL_MODE_REQUIRED;

    mysql_options(handle, MYSQL_OPT_SSL_MODE, &own);
    /* Without TLS, caching_sha2_password needs it. */
    mysql_options(handle, MYSQL_OPT_GET_SERVER_PUBLIC_KEY, &(bool){ true });
}

static bool
is_set_to_verify(MYSQL *handle)
{
    unsigned mode = 0;

    mysql_get_option(handle, MYSQL_OPT_SSL_MODE, &mode);
    return mode == SSL_MODE_VERIFY_IDENTITY;
}

static void
forbid_reconnecting(MYSQL *handle)
{
    (void)handle; /* no defaults file can allow it */
}

#endif

static void
set_tls(MYSQL *handle, const struct tls_spec *tls, bool with_tls)
{
    if (with_tls && tls->key)
        mysql_options(handle, MYSQL_OPT_SSL_KEY, tls->key);
    if (with_tls && tls->cert)
        mysql_options(handle, MYSQL_OPT_SSL_CERT, tls->cert);
    if (with_tls && tls->ca)
        mysql_options(handle, MYSQL_OPT_SSL_CA, tls->ca);
    set_tls_mode(handle, with_tls ? tls->mode : TLS_OFF);
}

static int
require_tls(MYSQL *handle, const struct endpoint *endpoint, struct error *err)
{
    if (endpoint->source->tls.mode < TLS_REQUIRED || mysql_get_ssl_cipher(handle))
        return 0;
    return error_fail(err, "TLS: %s offers no secure connection, which the source's `tls` requires",
                      endpoint->label);
}

/* A server could answer any statement by asking for a file of this machine. */
static void
forbid_local_files(MYSQL *handle)
{
    mysql_options(handle, MYSQL_OPT_LOCAL_INFILE, &(unsigned){ 0 });
}

static MYSQL *
configure(const struct endpoint *endpoint, unsigned timeout_s, bool with_tls)
{
    MYSQL *handle = mysql_init(NULL);
    unsigned connect_timeout_s = MIN_OF(timeout_s, CONNECT_TIMEOUT_S);
    unsigned protocol = endpoint->socket ? MYSQL_PROTOCOL_SOCKET : MYSQL_PROTOCOL_TCP;
    unsigned long largest_packet = 1UL << 30;

    if (!handle)
        abort();
    if (endpoint->source->defaults_file) {
        mysql_options(handle, MYSQL_READ_DEFAULT_FILE, endpoint->source->defaults_file);
        mysql_options(handle, MYSQL_READ_DEFAULT_GROUP, "granary");
    }
    if (endpoint->socket || endpoint->port) /* "localhost" alone means the socket, as ever */
        mysql_options(handle, MYSQL_OPT_PROTOCOL, &protocol);
    mysql_options(handle, MYSQL_SET_CHARSET_NAME, "utf8mb4");
    mysql_options(handle, MYSQL_OPT_CONNECT_TIMEOUT, &connect_timeout_s);
    mysql_options(handle, MYSQL_OPT_READ_TIMEOUT, &timeout_s);
    mysql_options(handle, MYSQL_OPT_WRITE_TIMEOUT, &timeout_s);
    mysql_options(handle, MYSQL_OPT_MAX_ALLOWED_PACKET, &largest_packet);
    forbid_local_files(handle);
    mysql_options4(handle, MYSQL_OPT_CONNECT_ATTR_ADD, "program_name", "granary");
    set_tls(handle, &endpoint->source->tls, with_tls);
    return handle;
}

/*
 * The library reads a defaults file only as it starts to connect, and lets it overrule what it has
 * been told. So it is first started on a name that no host can have, which sends nothing anywhere.
 */
static int
check_defaults_file(const struct endpoint *endpoint, struct error *err)
{
    const struct source_spec *source = endpoint->source;
    const char *ca = NULL;
    MYSQL *handle;
    bool is_upheld;

    if (source->tls.mode != TLS_VERIFY || !source->defaults_file)
        return 0;
    handle = configure(endpoint, CONNECT_TIMEOUT_S, true);
    mysql_real_connect(handle, NO_HOST, "", "", NULL, 0, NULL, CLIENT_REMEMBER_OPTIONS);
    mysql_get_option(handle, MYSQL_OPT_SSL_CA, (void *)&ca);
    is_upheld = is_set_to_verify(handle) && (!source->tls.ca || text_equal(ca, source->tls.ca));
    mysql_close(handle);
    if (is_upheld)
        return 0;
    error_fail(err, "TLS: %s overrules how the source's `tls` has %s verified",
               source->defaults_file, endpoint->label);
    return error_hint(err, "take its ssl options out, or give granary a file without them");
}

static bool
try_login(const struct endpoint *endpoint, const char *password, unsigned timeout_s, bool with_tls,
          MYSQL **handle)
{
    *handle = configure(endpoint, timeout_s, with_tls);
    return mysql_real_connect(*handle, endpoint->socket ? "localhost" : endpoint->host,
                              endpoint->user, password, endpoint->database,
                              (unsigned)endpoint->port, endpoint->socket, 0) != NULL;
}

static void
start_library(void)
{
    mysql_library_init(0, NULL, NULL);
}

static void
settle(MYSQL *handle)
{
    int socket = (int)mysql_get_socket(handle);
    const int idle_s = 60;
    const int interval_s = 10;

    forbid_reconnecting(handle); /* whatever a defaults file says */
    forbid_local_files(handle);
    fcntl(socket, F_SETFD, FD_CLOEXEC);
    /* So that a server that vanishes is noticed in minutes, however long its query may take. */
    setsockopt(socket, IPPROTO_TCP, TCP_KEEPIDLE, &idle_s, sizeof idle_s);
    setsockopt(socket, IPPROTO_TCP, TCP_KEEPINTVL, &interval_s, sizeof interval_s);
}

int
mysql_login(const struct endpoint *endpoint, unsigned timeout_s, MYSQL **handle, struct error *err)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    const struct tls_spec *tls = &endpoint->source->tls;
    bool insist = tls->mode == TLS_REQUIRED || tls->mode == TLS_VERIFY;
    bool with_tls = insist || (tls->mode == TLS_PREFERRED && (tls->cert || !is_local(endpoint)));
    struct arena *arena = arena_new();
    const char *password;
    bool connected;
    int rc = -1;

    *handle = NULL;
    pthread_once(&once, start_library);
    if (find_password(arena, endpoint->source, &password, err) < 0 ||
        check_defaults_file(endpoint, err) < 0)
        goto out;
    connected = try_login(endpoint, password, timeout_s, with_tls, handle);
    if (!connected && tls->mode == TLS_PREFERRED) {
        /* The server may have no TLS, or may want it even from this machine. */
        unsigned code = mysql_errno(*handle);

        if (with_tls ? code == CR_SSL_CONNECTION_ERROR
                     : code == 3159 || code == ER_ACCESS_DENIED_ERROR) {
            MYSQL *second;

            connected = try_login(endpoint, password, timeout_s, !with_tls, &second);
            mysql_close(connected ? *handle : second);
            *handle = connected ? second : *handle;
        }
    }
    rc = connected ? require_tls(*handle, endpoint, err) : mysql_explain(*handle, endpoint, err);
out:
    if (rc == 0) {
        settle(*handle);
    } else if (*handle) {
        mysql_close(*handle);
        *handle = NULL;
    }
    arena_free(arena);
    return rc;
}
