-- Set in the rows that a controller has sent, so that one which is sent again is kept once.
ALTER TABLE audit_trail ADD COLUMN serial bigint;
CREATE UNIQUE INDEX ON audit_trail (cluster, serial) WHERE serial IS NOT NULL;
