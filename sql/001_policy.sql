-- Who may use what. Only sacctmgr's edits change these tables, each edit in one transaction.
--
-- A limit that is NULL is not set here. Times are minutes. Lists have commas between their items, and
-- lists of resources read "cpu=4,mem=2048", with memory in megabytes. Rows refer to each other by name,
-- as the ledger does, so that history outlives them.

-- One row, which every edit advances.
CREATE TABLE policy_version (
    incarnation bigint NOT NULL,
    number bigint NOT NULL
);
INSERT INTO policy_version VALUES (extract(epoch FROM clock_timestamp()) * 1000000, 1);

CREATE TABLE federations (
    id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    name text NOT NULL UNIQUE
);

CREATE TABLE clusters (
    id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    name text NOT NULL UNIQUE,
    classification text,
    federation text REFERENCES federations (name) DEFERRABLE INITIALLY DEFERRED,
    number integer CHECK (number BETWEEN 1 AND 63), -- in the federation
    federation_state text,
    features text,
    UNIQUE (federation, number) DEFERRABLE INITIALLY DEFERRED
);

-- What each cluster's controller last said of itself.
CREATE TABLE cluster_beacons (
    cluster text PRIMARY KEY,
    site text,
    beacon bytea NOT NULL -- a packed ClusterBeacon
);

CREATE TABLE trackable_resources (
    id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    name text NOT NULL UNIQUE -- "cpu" or "gres/gpu"
);
INSERT INTO trackable_resources (name)
VALUES ('cpu'), ('mem'), ('energy'), ('node'), ('billing'), ('fs/disk'), ('vmem'), ('pages');
ALTER TABLE trackable_resources ALTER id RESTART WITH 1001; -- where Slurm numbers a site's own from

CREATE TABLE qos (
    id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    name text NOT NULL UNIQUE,
    description text,
    priority bigint,
    flags text,
    usage_factor numeric,
    usage_threshold numeric,
    limit_factor numeric,
    preempts text,
    preempt_mode text,
    preempt_exempt_seconds bigint,
    grace_seconds bigint,
    group_jobs bigint,
    group_jobs_accrue bigint,
    group_submit_jobs bigint,
    group_wall bigint,
    group_tres text,
    group_tres_minutes text,
    group_tres_run_minutes text,
    max_jobs bigint,
    max_jobs_accrue bigint,
    max_submit_jobs bigint,
    max_wall bigint,
    max_tres text,
    max_tres_per_node text,
    max_tres_minutes text,
    min_priority_threshold bigint,
    min_tres text,
    max_tres_per_user text,
    max_tres_per_account text,
    max_jobs_per_account bigint,
    max_jobs_accrue_per_account bigint,
    max_submit_jobs_per_account bigint
);
INSERT INTO qos (name, description) VALUES ('normal', 'Normal QOS default');

CREATE TABLE accounts (
    id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    name text NOT NULL UNIQUE,
    description text,
    organization text
);
INSERT INTO accounts (name, description, organization) VALUES ('root', 'default root account', 'root');

CREATE TABLE users (
    id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    name text NOT NULL UNIQUE,
    admin_level text CHECK (admin_level IN ('Reviewer', 'Operator', 'Administrator'))
);
INSERT INTO users (name, admin_level) VALUES ('root', 'Administrator');

-- An account's place in one cluster's tree or, with a user, that user's place in the account.
CREATE TABLE associations (
    id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    cluster text NOT NULL,
    account text NOT NULL,
    user_name text,
    partition text,
    parent text, -- the account above; only without a user, and not in root
    is_default boolean, -- the user's default account on this cluster
    shares bigint, -- NULL is fairshare=parent
    priority bigint,
    qos text, -- "a,b" replaces the inherited list; "+a,-b" amends it
    default_qos text,
    group_jobs bigint,
    group_jobs_accrue bigint,
    group_submit_jobs bigint,
    group_wall bigint,
    group_tres text,
    group_tres_minutes text,
    group_tres_run_minutes text,
    max_jobs bigint,
    max_jobs_accrue bigint,
    max_submit_jobs bigint,
    max_wall bigint,
    max_tres text,
    max_tres_per_node text,
    max_tres_minutes text,
    min_priority_threshold bigint,
    UNIQUE NULLS NOT DISTINCT (cluster, account, user_name, partition)
);
CREATE INDEX ON associations (parent) WHERE parent IS NOT NULL;

CREATE TABLE coordinators (
    id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    account text NOT NULL REFERENCES accounts (name) DEFERRABLE INITIALLY DEFERRED,
    user_name text NOT NULL REFERENCES users (name) DEFERRABLE INITIALLY DEFERRED,
    UNIQUE (user_name, account)
);

CREATE TABLE wckeys (
    id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    name text NOT NULL,
    cluster text NOT NULL REFERENCES clusters (name) DEFERRABLE INITIALLY DEFERRED,
    user_name text NOT NULL REFERENCES users (name) DEFERRABLE INITIALLY DEFERRED,
    is_default boolean,
    UNIQUE (user_name, cluster, name)
);

-- One row for each row above that an edit added, changed or deleted. Nothing is ever removed from it.
CREATE TABLE audit_trail (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    version bigint NOT NULL, -- shared by the rows of one edit
    at bigint NOT NULL,
    actor text NOT NULL,
    action text NOT NULL, -- "Modify Associations"
    subject text NOT NULL, -- "Cluster=alpha Account=phys"
    old_values text, -- "Fairshare=10"
    new_values text,
    cluster text,
    account text,
    user_name text
);

-- What was deleted from the tables above, for listings WithDeleted.
CREATE TABLE deleted_rows (
    table_name text NOT NULL,
    content jsonb NOT NULL
);
