/* The database is backed up and restored by PostgreSQL's own programs, pointed at it by slurmdbd.conf. */
#include "cli/backup/backup.h"

#include <glib/gstdio.h>
#include <string.h>

#include "common/conf/reader.h"
#include "common/process/spawn.h"
#include "common/state/database.h"
#include "common/state/folder.h"

#define DRAFT_SUFFIX ".draft"

static const struct {
    const char *key;
    const char *variable;
} storage_keys[] = {
    {"StorageHost", "PGHOST"}, {"StoragePort", "PGPORT"},     {"StorageLoc", "PGDATABASE"},
    {"StorageUser", "PGUSER"}, {"StoragePass", "PGPASSWORD"},
};

/* The lock is dbd's, and lasts to the end of the transaction that restores. */
static const char take_lock[] = "DO $$ BEGIN IF NOT pg_try_advisory_xact_lock(" DATABASE_LOCK ") THEN"
                                " RAISE 'skerry-dbd is using the database: stop it first'; END IF; END $$";

/* A later release's tables and functions would otherwise stay, and its migrations fail on them. What belongs to another
 * role, to an extension or to another schema is not Skerry's. */
static const char drop_schema[] =
    "DO $$ DECLARE statement text; BEGIN FOR statement IN"
    " WITH own AS (SELECT relnamespace, relowner FROM pg_class WHERE oid = to_regclass('schema_migration')),"
    " objects (oid, statement) AS ("
    "  SELECT oid, format('DROP TABLE IF EXISTS %s CASCADE', oid::regclass)"
    "  FROM pg_class JOIN own USING (relnamespace, relowner) WHERE relkind IN ('r', 'p') UNION ALL"
    "  SELECT oid, format('DROP ROUTINE IF EXISTS %s CASCADE', oid::regprocedure)"
    "  FROM pg_proc JOIN own ON pronamespace = relnamespace AND proowner = relowner)"
    " SELECT objects.statement FROM objects WHERE oid NOT IN (SELECT objid FROM pg_depend WHERE deptype = 'e')"
    " LOOP EXECUTE statement; END LOOP; END $$";

static const char check_schema[] = "DO $$ BEGIN IF NOT EXISTS (SELECT FROM pg_class WHERE relname = 'schema_migration')"
                                   " THEN RAISE 'the backup is not of a database of Skerry'; END IF; END $$";

static bool export_line(const struct conf_line *line, void *context G_GNUC_UNUSED, GError **err G_GNUC_UNUSED)
{
    for (const struct conf_pair *pair = line->pairs; pair < line->pairs + line->count; pair++)
        for (size_t i = 0; i < G_N_ELEMENTS(storage_keys); i++)
            if (g_ascii_strcasecmp(pair->key, storage_keys[i].key) == 0)
                g_setenv(storage_keys[i].variable, pair->value, true);
    return true;
}

/* What the shell has set for some other database must not lead there. */
static bool export_settings(const char *conf, GError **err)
{
    g_unsetenv("PGSERVICE");
    g_unsetenv("PGHOSTADDR");
    g_unsetenv("PGPORT");
    g_setenv("PGDATABASE", DEFAULT_DATABASE, true);
    g_setenv("PGTARGETSESSIONATTRS", "read-write", true);
    return reader_read_file(&(struct reader){export_line}, conf, err);
}

static bool run(const char *const *argv, GError **err)
{
    g_autofree char *complaint = NULL;
    int status = 0;

    if (!spawn_run(&(struct spawn_spec){argv, .searches_path = true}, &status, NULL, &complaint, err))
        return false;
    return status == 0 ||
           error_set(err, ERR__STORAGE, "%s failed: %.*s", argv[0], (int)strcspn(complaint, "\n"), complaint);
}

/* Under another name at first, so that a failure does not spoil an earlier backup. */
bool database_back_up(const struct backup *backup, GError **err)
{
    const char *draft = arena_printf(backup->pool, "%s" DRAFT_SUFFIX, backup->file);
    g_autofree char *folder = g_path_get_dirname(backup->file);
    const char *const dump[] = {"pg_dump", "--no-password", "--format=custom", "--file", draft, NULL};
    const bool saved =
        export_settings(backup->dbd_conf, err) && run(dump, err) && state_folder_move(folder, draft, backup->file, err);

    g_unlink(draft);
    return saved;
}

/* The whole backup is unpacked before any of it is run, and then it is run as one transaction. */
bool database_restore(const struct backup *backup, GError **err)
{
    g_autofree char *script = NULL;
    const int file = export_settings(backup->dbd_conf, err) ? g_file_open_tmp("skerry-XXXXXX.sql", &script, err) : -1;

    if (file < 0)
        return false;
    close(file);

    const char *const unpack[] = {"pg_restore", "--clean", "--if-exists", "--no-owner",
                                  "--file",     script,    backup->file,  NULL};
    const char *const load[] = {"psql",
                                "--no-password",
                                "--no-psqlrc",
                                "--single-transaction",
                                "--set=ON_ERROR_STOP=1",
                                "--command=SET client_min_messages = error",
                                "--command",
                                take_lock,
                                "--command",
                                drop_schema,
                                "--file",
                                script,
                                "--command",
                                check_schema,
                                NULL};
    const bool restored = run(unpack, err) && run(load, err);

    g_unlink(script);
    return restored;
}
