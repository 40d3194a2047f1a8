-- Differs after a standby has been promoted, and after a dump has been restored, on this server or another.
CREATE FUNCTION current_lineage() RETURNS text LANGUAGE sql AS $$
    SELECT format('server %s, timeline %s, table %s', system_identifier,
                  left(pg_walfile_name(pg_current_wal_lsn()), 8), to_regclass('budget_slices')::oid)
    FROM pg_control_system()
$$;

-- One row: the lineage in which slices were last leased. A database that has allocations already may be a restored one.
CREATE TABLE lease_lineage (
    lineage text NOT NULL
);
INSERT INTO lease_lineage SELECT CASE WHEN EXISTS (TABLE budgets) THEN '' ELSE current_lineage() END;

-- The cluster may hold more than this row says.
ALTER TABLE budget_slices ADD COLUMN in_doubt boolean NOT NULL DEFAULT false;
